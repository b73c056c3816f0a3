"""Reaching the posterior before any draw is kept, and checking afterwards that it was reached."""

from collections.abc import Callable

import numpy as np

FEWEST_BLOCKS, MOST_BLOCKS = 4, 40
CLIMBING = 0.7  # standard deviations of the log posterior, by which one warm-up must rise to go on
LEAST_RISE = 0.5  # standard deviations of the log posterior; a smaller rise moves no probability that matters
SURE_RISE = 3.5  # standard errors


def settle(run: Callable[[], np.ndarray]) -> np.ndarray:
    """Run blocks of sweeps, half as many again each time, until the last half is no higher than the quarter before it.

    The windows grow with the run, so a slow climb shows as well as a quick one. `run` gives a block's trace. Returns
    those of the first block and the last three, so that every warm-up's trace has one length.
    """
    blocks = [run() for _ in range(FEWEST_BLOCKS)]
    while len(blocks) < MOST_BLOCKS:
        _, before, *last = np.array_split(np.concatenate(blocks)[:, 0], 4)
        if np.concatenate(last).mean() - before.mean() <= CLIMBING * np.concatenate(last).std():
            break
        blocks += [run() for _ in range(len(blocks) // 2)]
    return np.concatenate([blocks[0], *blocks[-3:]])


def remaining_rise(log_posterior: np.ndarray) -> float:
    """From refit x draw: the nats by which the second half of the kept draws lies above the first. 0 if by chance."""
    half = log_posterior.shape[1] // 2
    rises = log_posterior[:, -half:].mean(axis=1) - log_posterior[:, :half].mean(axis=1)
    spread = np.sqrt(log_posterior.var(axis=1, ddof=1).mean())
    least = max(SURE_RISE * rises.std(ddof=1) / np.sqrt(len(rises)), LEAST_RISE * spread)
    return float(rises.mean()) if rises.mean() > least else 0.0
