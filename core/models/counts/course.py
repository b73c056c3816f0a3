"""How much of a cluster's factor lasts through a trial: f = r h + sqrt(1 - r^2) e, with one h for each trial.

Without it, a signal that a few neurons share for a whole trial would be explained more cheaply by their private
levels. r and h lie on grids too. They are drawn anew in every sweep with f summed out, so they need no state.
"""

import numpy as np

from cofire.core.jit import step
from cofire.core.models.counts.state import COURSE_NODES, LASTING, NODES, Counts
from cofire.core.sampler.arithmetic import exp, log, pick


def _normal(deviations: np.ndarray) -> np.ndarray:
    weights = np.exp(np.maximum(-0.5 * deviations**2, -30))
    return weights / weights.sum(axis=-1, keepdims=True)


_R = np.sqrt(LASTING)[:, None, None]
COURSE_WEIGHTS = _normal(COURSE_NODES)  # p(h)
GIVEN_COURSE = _normal((NODES - _R * COURSE_NODES[:, None]) / np.sqrt(1 - _R**2))  # r x h x node: p(f | r, h)
_LOG_GIVEN, _GIVEN = np.log(GIVEN_COURSE).astype(np.float32), GIVEN_COURSE.astype(np.float32)


@step
def draw_course(model: Counts, slot: int, rng: np.random.Generator) -> None:
    """Given the members' likelihood in the slot's `posterior`, draw r and h and add the prior of f that they set."""
    course, trial, mixed, logs = model.course, model.seen.trial, model.sums[2], model.rows[0]
    trials, evidence, chosen = course.shape[1], model.groups[0], model.groups[1]
    best = -np.inf
    for r in range(len(LASTING)):
        for h in range(len(COURSE_NODES)):
            for t in range(len(trial)):
                mixed[t] = 0
            for q in range(len(NODES)):
                weight, likelihood = _GIVEN[r, h, q], model.posterior[slot, q]
                for t in range(len(trial)):
                    mixed[t] += weight * likelihood[t]
            for t in range(len(trial)):
                logs[t] = log(mixed[t])
            for j in range(trials):
                course[r, j, h] = 0.0
            for t in range(len(trial)):
                course[r, trial[t], h] += logs[t]
        evidence[r] = 0.0
        for j in range(trials):
            peak, total = -np.inf, 0.0
            for h in range(len(COURSE_NODES)):
                peak = max(peak, course[r, j, h])
            for h in range(len(COURSE_NODES)):
                course[r, j, h] = COURSE_WEIGHTS[h] * exp(course[r, j, h] - peak)
                total += course[r, j, h]
            course[r, j, -1] = total
            evidence[r] += peak + log(total)
        best = max(best, evidence[r])

    total = 0.0
    for r in range(len(LASTING)):
        evidence[r] = exp(evidence[r] - best)
        total += evidence[r]
    lasting = pick(evidence, len(LASTING), total * rng.random())
    for j in range(trials):
        chosen[j] = pick(course[lasting, j], len(COURSE_NODES), course[lasting, j, -1] * rng.random())
    for q in range(len(NODES)):
        for t in range(len(trial)):
            model.log_posterior[slot, q, t] += _LOG_GIVEN[lasting, int(chosen[trial[t]]), q]
