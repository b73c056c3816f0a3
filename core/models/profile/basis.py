"""The design matrices of the linear mixed model: a cluster's mean profile is X beta + Z b."""

from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models.profile.table import standardised
from cofire.core.models.splines import choose_knots, inner_knots
from cofire.core.settings import Settings


class Basis(NamedTuple):
    fixed: np.ndarray  # X, time x q; its first column is constant
    random: np.ndarray  # Z, time x r
    chosen: dict[str, float]  # the period or the number of knots
    note: tuple[str, ...] = ()


def make_basis(axis: np.ndarray, profiles: np.ndarray, settings: Settings) -> Basis:
    """Under the paper preset polynomials are in the times' own unit, as printed; otherwise in no unit."""
    shapes, distinct = standardised(profiles), len(np.unique(axis))
    if settings.basis == "fourier":
        period = settings.period or _best_period(axis, shapes)
        note = () if settings.period else (f"The period was estimated as {period:.4g}.",)
        basis = Basis(_fourier(axis, period), np.eye(len(axis)), {"period": period}, note)
        if np.linalg.matrix_rank(basis.fixed, 1e-6) < 3:
            raise InputError(f"These times cannot show a period of {period:g}. Check its unit, or leave it unset.")
        return basis

    degree, knots = settings.degree, settings.knots
    if degree + 2 > distinct:
        raise InputError(f"Degree {degree} needs {degree + 2} distinct times; there are {distinct}. Lower the degree.")
    times = (axis - axis.mean()) / (1 if settings.preset == "paper" else np.ptp(axis) / 2)
    powers = np.vander(times, degree + 1, increasing=True)
    if settings.basis == "polynomial":
        return Basis(powers, np.eye(len(axis)), {})

    def pieces(count: int) -> np.ndarray:
        return np.maximum(times[:, None] - inner_knots(times, count), 0) ** degree

    if isinstance(knots, int):
        return Basis(powers, pieces(knots), {"knots": knots})
    level = (-1) ** np.arange(len(shapes))[:, None]  # gives the constant back a variance
    count = choose_knots(shapes + level, lambda count: np.c_[powers, pieces(count)], distinct - degree - 2, knots)
    how = "BIC" if knots == "bic" else "Cross-validation"
    return Basis(powers, pieces(count), {"knots": count}, (f"{how} chose {count} knots for the penalised spline.",))


def _fourier(axis: np.ndarray, period: float) -> np.ndarray:
    return np.c_[np.ones(len(axis)), np.cos(2 * np.pi * axis / period), np.sin(2 * np.pi * axis / period)]


def _best_period(axis: np.ndarray, shapes: np.ndarray) -> float:
    """The period at which one harmonic explains most of all profiles, from three steps to twice the span."""
    periods = np.geomspace(3 * np.median(np.diff(np.unique(axis))), 2 * np.ptp(axis), 400)
    spans = np.linalg.qr(np.array([_fourier(axis, period) for period in periods]))[0]
    return float(periods[((shapes.T @ shapes @ spans) * spans).sum(axis=(1, 2)).argmax()])


def diagonalise(basis: Basis, kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A rotation of the times and the variance of Z b along each axis: X's span first, then the axes of Z Z'.

    The time x time `kernel` decides among axes that Z leaves equal.
    """
    q, whole = basis.fixed.shape[1], np.linalg.qr(basis.fixed, "complete")[0]
    rest = whole[:, q:]
    random = rest.T @ basis.random @ basis.random.T @ rest
    ties = rest.T @ kernel @ rest / len(kernel)
    axes = np.linalg.eigh(random + 1e-7 * (random.max() or 1) * ties)[1]
    strength = np.maximum(((random @ axes) * axes).sum(axis=0), 0)
    return np.c_[whole[:, :q], rest @ axes], np.r_[np.zeros(q), strength]
