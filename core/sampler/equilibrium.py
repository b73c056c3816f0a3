"""Reaching the posterior before any draw is kept, and checking afterwards that it was reached."""

from collections.abc import Callable

import numpy as np

MOST_BLOCKS = 12
LEAST_RISE = 0.5  # standard deviations of the log posterior; a smaller rise moves no probability that matters
SURE_RISE = 3.5  # standard errors


def settle(run: Callable[[], np.ndarray]) -> np.ndarray:
    """Run blocks of sweeps until one's mean log posterior is no higher than the last's, and then one more.

    `run` gives a block's trace. Returns the first and the last three, so that every warm-up's trace has one length.
    """
    blocks = [run(), run(), run()]
    while blocks[-1][:, 0].mean() > blocks[-2][:, 0].mean() and len(blocks) < MOST_BLOCKS:
        blocks.append(run())
    # The block that ends the loop is low by selection, so the kept draws do not start from it.
    return np.concatenate([blocks[0], *blocks[-2:], run()])


def remaining_rise(log_posterior: np.ndarray) -> float:
    """From refit x draw: the nats by which the second half of the kept draws lies above the first. 0 if by chance."""
    half = log_posterior.shape[1] // 2
    rises = log_posterior[:, -half:].mean(axis=1) - log_posterior[:, :half].mean(axis=1)
    spread = np.sqrt(log_posterior.var(axis=1, ddof=1).mean())
    least = max(SURE_RISE * rises.std(ddof=1) / np.sqrt(len(rises)), LEAST_RISE * spread)
    return float(rises.mean()) if rises.mean() > least else 0.0
