"""How much of a cluster's factor lasts through a trial: f = r h + sqrt(1 - r^2) e, with one h for each trial.

Without it, a signal that a few neurons share for a whole trial would be explained more cheaply by their private
levels. r and h lie on grids too. They are drawn anew in every sweep with f summed out, so they need no state.
"""

import numpy as np

from cofire.core.jit import step
from cofire.core.models.counts.state import COURSE_NODES, LASTING, NODES, Counts
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import exponentiate, log, pick
from cofire.core.sampler.lanes import WIDTH, load, store


def _normal(deviations: np.ndarray) -> np.ndarray:
    weights = np.exp(np.maximum(-0.5 * deviations**2, -30))
    return weights / weights.sum(axis=-1, keepdims=True)


_R = np.sqrt(LASTING)[:, None, None]
_GIVEN = _normal((NODES - _R * COURSE_NODES[:, None]) / np.sqrt(1 - _R**2))  # r x h x node: p(f | r, h)
_LOG_GIVEN = np.log(_GIVEN).astype(np.float32)
# The same with h across the lanes, and p(h). The lanes to spare have no weight.
_SPARE = (0, WIDTH - len(COURSE_NODES))
_BY_NODE = np.pad(_GIVEN.transpose(0, 2, 1), ((0, 0), (0, 0), _SPARE), "edge").astype(np.float32, order="C")
_WEIGHTS = np.pad(_normal(COURSE_NODES), _SPARE).astype(np.float32)


@step
def draw_course(model: Counts, slot: int, rng: np.random.Generator) -> None:
    """Given the members' likelihood in the slot's `posterior`, draw r and h and add the prior of f that they set."""
    course, trial, evidence, chosen = model.course, model.seen.trial, model.groups[0], model.groups[1]
    for r in range(len(LASTING)):
        for j in range(course.shape[1]):
            store(course[r, j], 0, lanes.filled(0))
        for t in range(len(trial)):
            mixed = lanes.filled(0)
            for q in range(len(NODES)):
                mixed += model.posterior[slot, q, t] * load(_BY_NODE[r, q], 0)
            store(course[r, trial[t]], 0, load(course[r, trial[t]], 0) + lanes.log(mixed))
        evidence[r] = 0.0
        for j in range(course.shape[1]):
            row = course[r, j]
            peak = lanes.largest(load(row, 0))
            weights = load(_WEIGHTS, 0) * lanes.exp(load(row, 0) - peak)
            store(row, 0, weights)
            evidence[r] += peak + log(lanes.total(weights))
    lasting = pick(chosen, len(LASTING), exponentiate(evidence, len(LASTING), chosen)[1] * rng.random())
    for j in range(course.shape[1]):
        row = course[lasting, j]
        chosen[j] = pick(row, len(COURSE_NODES), lanes.total(load(row, 0)) * rng.random())
    for t in range(len(trial)):
        given = _LOG_GIVEN[lasting, int(chosen[trial[t]])]
        for q in range(len(NODES)):
            model.log_posterior[slot, q, t] += given[q]
