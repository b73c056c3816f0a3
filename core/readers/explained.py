"""Whether a label of the trials explains activity that would otherwise come back as a cluster."""

import numpy as np

_WINDOWS = 4  # into which a trial's bins are pooled, so that a brief response counts
_MOST_VALUES = 2_000_000
_COMPONENTS = 5
_OF_A_NEURON, _OF_A_COMPONENT = 0.2, 0.3  # the share of variance from which a label matters
_BEYOND_CHANCE = 4.3  # in standard normal deviates: about once in 100,000 tests


def explaining(counts: np.ndarray, condition: np.ndarray, labels: dict[str, np.ndarray]) -> dict[str, float]:
    """The labels that add to the condition, strongest first, each with the largest share of variance that it explains.

    A label counts if it explains two neurons, or a leading principal component of what the condition leaves. That is
    an analysis of variance of the label crossed with the condition, beyond the condition and a slow trend.
    """
    values, neuron = _pooled(counts)
    found: dict[str, float] = {}
    cells = _codes(condition)
    while rest := [name for name in labels if name not in found]:
        before, freedom = _residuals(values, cells)
        spread = np.linalg.norm(before, axis=0)
        varies = spread > 1e-9 * max(spread.max(), 1e-300)
        if not varies.any() or spread.max() < 1e-9 * np.abs(values).max():
            break
        before = before[:, varies] / spread[varies]
        tested = np.column_stack([before, _components(before)])
        shares = {name: _share(tested, neuron[varies], freedom, _crossed(cells, labels[name])) for name in rest}
        best = max(shares, key=shares.__getitem__)
        if not shares[best]:
            break
        found[best], cells = shares[best], _crossed(cells, labels[best])
    return found


def _pooled(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """trial x column, for each neuron's windows; and each column's neuron. What is missing counts as typical."""
    neurons, trials, bins = counts.shape
    windows = int(np.clip(_MOST_VALUES // (neurons * trials), 1, min(bins, _WINDOWS)))
    sums = np.add.reduceat(counts, np.arange(windows) * bins // windows, axis=2, dtype=float)
    values = sums.transpose(1, 0, 2).reshape(trials, -1)
    values = values if (values < 0).any() else np.sqrt(values)
    seen = np.isfinite(values)
    typical = np.where(seen, values, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    values = np.where(seen, values, typical)
    # In a column that is nearly always at its lowest, chance alone can put the rest under one label.
    active = (values > values.min(axis=0)).sum(axis=0) >= min(10, trials // 2)
    return values * active, np.repeat(np.arange(neurons), windows)


def _codes(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _crossed(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return _codes(cells * len(cells) + _codes(labels))


def _residuals(values: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, int]:
    """Less each cell's mean and a quadratic trend over the trials; and the degrees of freedom that are left."""
    time = np.linspace(-1, 1, len(cells))
    both, sizes = np.column_stack([time, time**2, values]), np.bincount(cells)
    both -= (np.add.reduceat(both[np.argsort(cells)], sizes.cumsum() - sizes) / sizes[:, None])[cells]
    trend, centred = both[:, :2], both[:, 2:]
    return centred - trend @ (np.linalg.pinv(trend) @ centred), len(cells) - len(sizes) - 2


def _components(values: np.ndarray) -> np.ndarray:
    """The leading principal components over trials, of unit length, by subspace iteration from a fixed start."""
    number = min(_COMPONENTS, values.shape[1])
    basis = np.random.default_rng(0).normal(size=(len(values), number + 5))
    for _ in range(4):
        basis = np.linalg.qr(values @ (values.T @ basis))[0]
    components = basis @ np.linalg.svd(basis.T @ values, full_matrices=False)[0][:, :number]
    return components[:, np.linalg.norm(values.T @ components, axis=0) > 1]  # stronger than any one column


def _share(tested: np.ndarray, neuron: np.ndarray, freedom: int, cells: np.ndarray) -> float:
    """Of columns of unit length, the neurons' and then the components; 0 if the cells explain too little."""
    after, left = _residuals(tested, cells)
    added = freedom - left
    if added < 1 or left < 8:
        return 0.0
    unexplained = np.maximum((after**2).sum(axis=0), 1e-12)
    ratio = np.cbrt(np.maximum(1 - unexplained, 0) / added / (unexplained / left))
    # Paulson's normal approximation to the F distribution
    above, below = 2 / (9 * added), 2 / (9 * left)
    deviate = ((1 - below) * ratio - (1 - above)) / np.sqrt(above + below * ratio**2)
    share = np.where(deviate > _BEYOND_CHANCE, 1 - unexplained * freedom / left, 0)
    of_neurons, of_components = share[: len(neuron)], share[len(neuron) :]
    matters = len(set(neuron[of_neurons > _OF_A_NEURON])) > 1 or (of_components > _OF_A_COMPONENT).any()
    return float(share.max()) if matters else 0.0
