"""The studies of the runs that were looked at last."""

import threading
from collections import OrderedDict

from cofire.app.figures.study import Study
from cofire.app.pages.context import services
from cofire.app.server.guard import actor
from cofire.app.services.infos import RunInfo
from cofire.app.view import View

KEPT = 3
LARGE = 300  # neurons; the lists of such a run are made while its first view is being read
_studies: OrderedDict[tuple[str, object], Study] = OrderedDict()
_lock = threading.Lock()


def study_of(run: RunInfo) -> Study:
    """Holding the run's info shows that the actor may view it. Raises InputError until there is a result."""
    key, runs = (run.id, run.version), services().runs
    study = _studies.get(key) or Study(runs.result(actor(), run.id), runs.recording(actor(), run.id))
    with _lock:
        if key not in _studies and len(study.ids) > LARGE:
            threading.Timer(1, study.groups, (View().together, View().apart)).start()
        study = _studies.setdefault(key, study)
        _studies.move_to_end(key)
        while len(_studies) > KEPT:
            _studies.popitem(last=False)
    study.annotate(run.model_dump(include={"clusters"})["clusters"])
    return study
