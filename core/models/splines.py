"""Spline bases, and how many knots a set of curves asks for."""

from collections.abc import Callable

import numpy as np

MOST_KNOTS, FOLDS = 8, 5


def inner_knots(times: np.ndarray, count: int) -> np.ndarray:
    """At quantiles, so that every piece has data however uneven the times are."""
    return np.quantile(times, np.arange(1, count + 1) / (count + 1))


def b_splines(times: np.ndarray, knots: int, degree: int = 3) -> np.ndarray:
    """Time x (knots + degree + 1)."""
    from scipy.interpolate import BSpline

    edges = np.r_[[times.min()] * (degree + 1), inner_knots(times, knots), [times.max()] * (degree + 1)]
    return BSpline.design_matrix(times, edges, degree).toarray()


def choose_knots(curves: np.ndarray, basis: Callable[[int], np.ndarray], most: int, criterion: str) -> int:
    """The number of knots, up to `most`, of least BIC or greatest cross-validated likelihood (Rice and Wu 2001).

    The curves (one a row, of about unit size, NaN where missing) are taken as random splines, of any covariance,
    plus white noise.
    """
    folds = [curves[fold::FOLDS] for fold in range(min(FOLDS, len(curves)))]
    whole, scores = second_moments(curves), []
    tests = [second_moments(fold) for fold in folds]
    trainings = [second_moments(np.delete(curves, np.s_[fold::FOLDS], axis=0)) for fold in range(len(folds))]
    for knots in range(min(most, MOST_KNOTS) + 1):
        span = np.linalg.qr(basis(knots))[0]
        if criterion == "bic":
            free = span.shape[1] * (span.shape[1] + 1) / 2
            scores.append(len(curves) * _deviance(span, whole, whole) + free * np.log(len(curves)))
        else:
            scores.append(sum(_deviance(span, *pair) for pair in zip(trainings, tests, strict=True)))
    return int(np.argmin(scores))


def second_moments(curves: np.ndarray) -> np.ndarray:
    """Time x time means of products, each over the curves that have both times."""
    seen, values = np.isfinite(curves).astype(float), np.nan_to_num(curves).astype(float)
    return values.T @ values / np.maximum(seen.T @ seen, 1)


def _deviance(span: np.ndarray, training: np.ndarray, test: np.ndarray) -> float:
    """Per test curve, under the model fitted to the training curves."""
    variances, axes = np.linalg.eigh(span.T @ training @ span)
    axes, spare = span @ axes, len(span) - span.shape[1]
    noise = max((np.trace(training) - variances.sum()) / max(spare, 1), 1e-9)
    variances, along = np.maximum(variances, noise), ((test @ axes) * axes).sum(axis=0)
    inside = np.sum(np.log(variances) + along / variances)
    return float(inside + spare * np.log(noise) + (np.trace(test) - along.sum()) / noise)
