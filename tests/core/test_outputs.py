"""The files of a fit tell groups from stretches, and unsure neurons from those that are alone."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cofire.core import fit
from cofire.core.outputs import membership_table, result_arrays, summary, write_outputs
from cofire.core.posterior.description import DESCRIBED


@pytest.fixture(scope="module")
def result(small_recording):
    return fit(small_recording, chains=2, draws=40)


def test_the_files_agree_on_verdicts_and_status(result, tmp_path):
    torn, chances = np.flatnonzero(result.cluster == 0)[0], result.membership.copy()
    chances[torn] = [0.1, 0.4, 0.45, 0.05]
    sure = 1.0 * (result.cluster[:, None] == result.cluster) * (result.cluster > 0)
    result = replace(result, membership=chances, coclustering=sure, cluster_distinct=np.array([True, False]))
    write_outputs(result, tmp_path, {"status": np.array(["good"] * 12)})
    table, arrays = pd.read_csv(tmp_path / "membership.csv"), np.load(tmp_path / "result.npz")

    assert list(table)[7:] == ["excluded", "status", "verdict", "likeliest", "status (metadata)"]
    row = table.loc[torn, ["cluster", "status", "likeliest", "probability", "next_cluster", "next_probability"]]
    assert row.tolist() == [0, "unsure", 2, 0.45, 1, 0.4]
    assert table.groupby("verdict").size().to_dict() == {"distinct group": 5, "stretch of a gradient": 4}
    assert arrays["status"].tolist() == table["status"].tolist()
    assert arrays["cluster_loading"].shape == (12, 2) and arrays["cell_strength_interval"].shape == (2, 2, 2, 2)

    told = json.loads((tmp_path / "summary.json").read_text())
    counts = {"clusters": 2, "distinct_groups": 1, "stretches": 1, "members": 9, "unsure": 1, "alone": 2}
    assert told.items() >= (counts | {"pairs_called": 16, "pairs_called_in_groups": 10}).items()
    assert told["background_dimensions"] == arrays["background_loading"].shape[1]
    assert sum(told["variance_shares"].values()) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_a_runner_up_never_beats_the_place(result, seed):
    chances = np.random.default_rng(seed).dirichlet(np.ones(4), 12)
    cluster = (chances[:, 1:3] > 0.5) @ [1, 2]
    table = pd.DataFrame(membership_table(replace(result, membership=chances, cluster=cluster)))
    assert (table["status"] == "unsure").any() and not (table["next_probability"] > table["probability"]).any()
    assert not (table["next_cluster"] == table["likeliest"].fillna(table["cluster"])).any()


def test_a_fit_without_verdicts_claims_none(small_recording):
    result = fit(small_recording, model="hierarchical")
    assert not set(DESCRIBED) & set(result_arrays(result))
    assert set(membership_table(result)["verdict"]) == {None}
    told = summary(result)
    assert told["clusters"] > 0 and told["distinct_groups"] is told["stretches"] is told["variance_shares"] is None
