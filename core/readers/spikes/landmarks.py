"""Landmark registration (Wang 2004, section 6.1), with every trial of a condition given the same exposure.

Each trial's time is warped piecewise-linearly, so that its landmarks fall on the condition's mean landmarks, and is
cut into equal bins. A bin then lasts longer in a slow trial and catches more spikes of every neuron, which would read
as shared variability. Dividing by the duration does not cure that: the ranks and roots of small counts still follow
it. So each stretch between landmarks is thinned to its shortest duration. A thinned Poisson count is a Poisson count
of the shorter time, which leaves no trace of the duration for any model to find.
"""

from typing import NamedTuple

import numpy as np

from cofire.core.readers.names import counted
from cofire.core.readers.source import Source

_SHORTEST = 0.5  # of the median duration; a briefer stretch is marked missing rather than thin all trials to it


class Warp(NamedTuple):
    """Bins are cut into pieces at the landmarks, so that each piece is stretched evenly."""

    edges: np.ndarray  # trial x (piece + 1), in seconds on the recording's clock
    bin: np.ndarray  # trial x piece
    share: np.ndarray  # trial x piece: the chance that a spike is kept; NaN where the piece is too brief
    times: np.ndarray  # per bin, its start as a share of the trial

    def equalise(self, pieces: np.ndarray, seed: int) -> np.ndarray:
        """One neuron's counts, from trial x piece to trial x bin. The same file always gives the same counts."""
        missing = np.isnan(pieces + self.share) & (np.diff(self.edges) > 0)
        kept = np.random.default_rng(seed).binomial(np.nan_to_num(pieces).astype(int), np.nan_to_num(self.share))
        trials, bins = len(pieces), len(self.times)
        place = np.arange(trials)[:, None] * bins + self.bin
        return np.bincount(place.ravel(), np.where(missing, np.nan, kept).ravel(), trials * bins).reshape(trials, bins)


def register(source: Source, landmarks: np.ndarray, condition: np.ndarray, bins: int) -> Warp:
    """`landmarks` is trial x landmark, in seconds, rising along each row."""
    trials, marks = landmarks.shape
    edges = np.empty((trials, bins + marks - 1))
    bin_, share = np.empty((trials, bins + marks - 2), int), np.empty((trials, bins + marks - 2))
    for level in np.unique(condition):
        rows = condition == level
        own = landmarks[rows]
        mean = (own - own[:, :1]).mean(axis=0)
        cuts = np.sort(np.concatenate([np.linspace(0, mean[-1], bins + 1), mean[1:-1]]))
        middles = (cuts[:-1] + cuts[1:]) / 2
        edges[rows] = [np.interp(cuts, mean, trial) for trial in own]
        bin_[rows] = np.minimum(middles / mean[-1] * bins, bins - 1).astype(int)
        durations = np.diff(own)
        durations[durations < _SHORTEST * np.median(durations, axis=0)] = np.nan
        stretch = np.clip(np.searchsorted(mean, middles) - 1, 0, marks - 2)
        share[rows] = (np.nanmin(durations, axis=0) / durations)[:, stretch]
    kept = np.nansum(share * np.diff(edges)) / np.diff(edges).sum()
    source.note(
        "So that slow trials do not pass for shared variability, spikes are thinned at random to the shortest "
        f"duration between landmarks in each condition. About {kept:.0%} are kept."
    )
    if brief := int(np.isnan(share).any(axis=1).sum()):
        source.note(f"In {counted(brief, 'trial')}, a stretch under half its usual duration is marked missing.")
    return Warp(edges, bin_, share, np.arange(bins) / bins)
