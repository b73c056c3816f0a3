"""The Overview of every run that the release stored."""

from cofire.app.figures.study import Study
from cofire.app.overview import finding


def test_an_old_run_has_a_map_and_says_that_it_had_no_background(old_lab):
    runs = old_lab.services.runs
    for name, run_id in old_lab.finished.items():
        study = Study(runs.result(old_lab.owner, run_id), runs.recording(old_lab.owner, run_id))
        text = " ".join([*finding(study.result), *map(study.name, study.clusters)]).lower()
        assert "was fitted without a" in text and "group" not in text and "stretch" not in text, name
        assert not (name.startswith("block") and "population" in text)
        drawn = old_lab.call("GET", f"runs/{run_id}/figures/map.json").json
        assert len(drawn["axes"][0]["names"]) == len(study.ids) - len(study.result.excluded), name
