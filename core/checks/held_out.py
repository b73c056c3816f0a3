"""Cross-validation on whole trials.

A density of residuals, a probability of counts and a probability of 0/1 bins are of different things, so each has a
table of its own, in which independent neurons score 0.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logsumexp

from cofire.core.checks.conventional import ledoit_wolf, tuned_factor_analysis
from cofire.core.checks.count_predictions import cells, draws, joint_log_probability, log_probability
from cofire.core.checks.finding import Finding, table
from cofire.core.errors import InputError
from cofire.core.factor_analysis import normal_gain
from cofire.core.local import fit
from cofire.core.models import MODELS, model_class
from cofire.core.models.counts.model import CountModel
from cofire.core.models.factor.model import FactorModel
from cofire.core.parallel import in_parallel
from cofire.core.progress import Progress, silent
from cofire.core.recording import Recording
from cofire.core.result import Result
from cofire.core.settings import Settings, applicable, parse_settings
from cofire.core.spikes import whole_counts
from cofire.core.subsets import contrasts_of

FOLDS = 4
SCALES = {"poisson": "counts", "binary": "0/1 bins"}  # every other model is of "residuals"
INDEPENDENT = "Independent neurons"


def usual_models(recording: Recording, settings: Settings) -> list[str]:
    """The model in `settings`, the default, and its rivals for these data."""
    counts = whole_counts(recording)
    rivals = [] if counts is None else ["poisson" if np.nanmax(counts) > 1 else "binary"]
    own = [] if MODELS[settings.model].profiles or MODELS[settings.model].baseline else [settings.model]
    return list(dict.fromkeys([*own, "factor", "factor:population=on", "multifactor", *rivals]))


def held_out(
    recording: Recording,
    models: Sequence[str] = (),
    settings: Settings | None = None,
    folds: int = FOLDS,
    progress: Progress = silent,
    threads: int | None = None,
) -> Finding:
    """Fit each model without a fold of each condition's trials, and score that fold in bits per trial.

    Args:
        models: names, each with any settings of its own, as in "factor:population=on". By default, `usual_models`.
        settings: gives every model its seed and covariates, and its own model the rest.

    The table `scores` has the mean over folds, and the standard error of each gap to the best on the same scale.
    """
    settings = settings or Settings.model_validate({})
    rivals = {name: _settings(name, settings) for name in models or usual_models(recording, settings)}
    fold, rng = _folds(recording, folds, settings.seed), np.random.default_rng(settings.seed)
    normal = FactorModel(recording, parse_settings({"covariates": settings.covariates}))
    counting = {s.model: model_class(s.model)(recording, s) for s in rivals.values() if s.model in SCALES}
    panel, splits = normal.panels[0], [fold != turn for turn in range(folds)]
    parts = [
        [contrasts_of(recording, normal.residuals, panel, np.flatnonzero(part), rng).data for part in (fitted, ~fitted)]
        for fitted in splits
    ]
    progress(0, "Fitting the conventional estimates")
    conventional = list(in_parallel(_conventional, [train for train, _ in parts], threads))
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    for turn, (fitted, (_, test), estimates) in enumerate(zip(splits, parts, conventional, strict=True)):
        for place, (name, rival) in enumerate(rivals.items()):
            progress((turn + place / len(rivals)) / folds, f"Fitting {name} without fold {turn + 1} of {folds}")
            result = fit(recording.select(trials=fitted), rival, refits=2, threads=threads)
            if isinstance(model := counting.get(rival.model), CountModel):
                for label, nats in _count_scores(name, model, result, fitted, threads).items():
                    scores[SCALES[rival.model], label][turn:] = [nats]
            else:
                estimates[name] = np.nan_to_num(result.correlation[np.ix_(panel.neurons, panel.neurons)]).astype(float)
                np.fill_diagonal(estimates[name], 1)
        scatter = test.astype(float) @ test.T / test.shape[1]
        for label, estimate in estimates.items():
            scores["residuals", label].append(normal_gain(estimate, scatter) * recording.counts.shape[2])
    return _finding({key: np.array(nats) / np.log(2) for key, nats in scores.items()}, folds)


def _settings(name: str, base: Settings) -> Settings:
    model, *changes = name.split(":")
    if model not in MODELS or MODELS[model].profiles or MODELS[model].baseline:
        offered = ", ".join(key for key, entry in MODELS.items() if not (entry.profiles or entry.baseline))
        raise InputError(f"“{model}” is no model that predicts single trials. Choose among {offered}.")
    kept = set(applicable(model)) if name == base.model else {"seed", "covariates"}
    values: dict[str, Any] = base.model_dump(include=kept) | dict(change.partition("=")[::2] for change in changes)
    return parse_settings(values | {"model": model, "by": "overall", "chains": 4, "draws": 150})


def _folds(recording: Recording, folds: int, seed: int) -> np.ndarray:
    """Per trial its fold. Each condition's trials are dealt round in random order."""
    condition, fold = recording.condition_index, np.empty(len(recording.condition), int)
    if not 2 <= folds <= (repeats := np.bincount(condition).max()) / 2:
        raise InputError(
            f"Cross-validation needs at least 2 folds, with 2 trials of one condition in each. {folds} folds were "
            f"asked for, and the largest condition has {repeats} trials."
        )
    fold[np.lexsort((np.random.default_rng(seed).random(len(fold)), condition))] = np.arange(len(fold)) % folds
    return fold


def _conventional(train: np.ndarray) -> dict[str, np.ndarray]:
    return {
        INDEPENDENT: np.eye(len(train)),
        "Factor analysis": tuned_factor_analysis(train),
        "Ledoit-Wolf": ledoit_wolf(train),
    }


def _count_scores(
    name: str, model: CountModel, result: Result, fitted: np.ndarray, threads: int | None
) -> dict[str, float]:
    """Nats per trial over independent neurons, each with the overdispersion that it shows."""
    seen = cells(model.counts, model.tries, model.recording.condition_index, fitted, model.POISSON)
    seen = seen._replace(
        tries=seen.tries * (result.cluster >= 0)[:, None], counts=seen.counts * (result.cluster >= 0)[:, None]
    )
    columns = np.flatnonzero(np.repeat(~fitted, model.counts.shape[2]))
    counts, tries, mean, doubt = (part[:, columns] for part in seen[:4])
    joint = list(
        in_parallel(lambda draw: joint_log_probability(draw, seen, columns, model.POISSON), draws(result, 8), threads)
    )
    totals = {
        INDEPENDENT: log_probability(counts, tries, mean, seen.dispersion[:, None] + doubt, model.POISSON).sum(),
        name: (logsumexp(joint, axis=0) - np.log(len(joint))).sum(),
    }
    if model.POISSON:
        totals["Independent, without overdispersion"] = log_probability(counts, tries, mean, doubt, True).sum()
    return {label: (total - totals[INDEPENDENT]) / np.sum(~fitted) for label, total in totals.items()}


def _finding(scores: dict[tuple[str, str], np.ndarray], folds: int) -> Finding:
    rows, sentences = [], []
    for scale in sorted({scale for scale, _ in scores}, reverse=True):
        ranked = sorted((key for key in scores if key[0] == scale), key=lambda key: -scores[key].mean())
        gaps = [scores[ranked[0]] - scores[key] for key in ranked]
        part = [
            (*k, scores[k].mean(), g.mean(), g.std(ddof=1) / np.sqrt(folds)) for k, g in zip(ranked, gaps, strict=True)
        ]
        level = [label for _, label, _, gap, error in part[1:] if gap <= 2 * error]
        if INDEPENDENT in (ranked[0][1], *level):
            sentences.append(f"No model clearly predicts held-out {scale} better than independent neurons do.")
        else:
            tied = f"; within two standard errors of it: {', '.join(level)}" if level else ""
            sentences.append(
                f"Held-out {scale} are best predicted by {ranked[0][1]}, at {part[0][2]:.3g} bits per trial{tied}."
            )
        rows += part
    names = ("scale", "model", "bits_per_trial", "behind_best", "standard_error")
    return Finding(" ".join(sentences), {"scores": table(**dict(zip(names, zip(*rows, strict=True), strict=True)))})
