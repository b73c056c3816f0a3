"""An order of neurons in which those with like loadings stand side by side, so that a gradient shows as a band.

The spectral order (Atkins, Boman & Hendrickson 1998) is taken as an angle, which also suits a ring. A principal curve
(Hastie & Stuetzle 1989) then mends its details.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

MOST_LANDMARKS = 400  # neurons that the spectral order is made from; the curve places all
NODES = 200  # along the curve
WIDTHS = np.geomspace(0.06, 0.015, 12)  # of its smoothing in each round, as a share of the neurons
FAINT = 0.3  # times the median length: shorter loadings are mostly noise, and are not scaled up fully


def seriate(loadings: np.ndarray) -> np.ndarray:
    """The rows of neuron x factor loadings, in order."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    if len(loadings) < 4 or loadings.shape[1] < 2 or not np.median(lengths):
        return np.argsort(-loadings[:, :1].sum(axis=1), kind="stable")
    points = loadings / np.hypot(lengths, FAINT * np.median(lengths))
    landmarks = points[:: -(-len(points) // MOST_LANDMARKS)]
    ordered = landmarks[_spectral_order(landmarks)]
    for width in WIDTHS:
        offsets = np.linspace(0, 1, NODES)[:, None] - np.linspace(0, 1, len(ordered))
        weights = np.exp(-0.5 * (offsets / max(width, 1 / len(ordered))) ** 2)
        curve = weights @ ordered / weights.sum(axis=1, keepdims=True)
        node = cdist(points, curve, "sqeuclidean").argmin(axis=1)
        order = np.lexsort(((points * np.gradient(curve, axis=0)[node]).sum(axis=1), node))
        ordered = points[order]
    first = loadings[order, 0]
    return order if first @ np.linspace(1, -1, len(order)) >= 0 else order[::-1]


def _spectral_order(points: np.ndarray) -> np.ndarray:
    """By the angle in the plane of the two slowest diffusion modes, cut open where the fewest neighbours are parted."""
    count, squares = len(points), cdist(points, points, "sqeuclidean")
    reach = np.sqrt(np.quantile(squares, 0.1, axis=1)) + 1e-6
    affinity = np.exp(-squares / np.outer(reach, reach))
    root = np.sqrt(affinity.sum(axis=1))
    second, first, _ = eigh(affinity / np.outer(root, root), subset_by_index=(count - 3, count - 1))[1].T
    order = np.argsort(np.arctan2(second, first), kind="stable")
    side = np.arange(max(count // 10, 1))
    parted = [affinity[np.ix_(order[cut - 1 - side], order[(cut + side) % count])].sum() for cut in range(count)]
    return np.roll(order, -int(np.argmin(parted)))
