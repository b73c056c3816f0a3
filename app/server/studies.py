"""The studies of the runs that were looked at last."""

import threading

from cofire.app.figures.study import Study
from cofire.app.server.guard import actor, services
from cofire.app.services.infos import RunInfo
from cofire.app.view import View
from cofire.worker.store.cache import Cache

LARGE = 300  # neurons; the lists of such a run are made while its first view is being read
_studies = Cache[Study](4)


def study_of(run: RunInfo) -> Study:
    """Holding the run's info shows that the actor may view it. Raises InputError until there is a result."""
    study = _studies.get((run.id, run.version), lambda: _open(run.id))
    study.annotate(run.model_dump(include={"clusters"})["clusters"])
    return study


def _open(run_id: str) -> Study:
    study = Study(services().runs.result(actor(), run_id), services().runs.recording(actor(), run_id))
    if len(study.ids) > LARGE:
        threading.Timer(1, study.groups, (View().together, View().apart)).start()
    return study
