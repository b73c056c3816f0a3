"""Loglinear models of a few neurons' on/off patterns (Martignon and others 2000), with rates free in every stratum.

    log p(s | stratum c) = sum_i h_ci s_i + sum over terms T of theta_T prod_(i in T) s_i - log Z_c,    s_i = +1 or -1

A pattern or a term is a whole number whose bits are the neurons. Free rates keep shared tuning out of the terms.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

RIDGE = 0.01  # keeps a rate or a term finite where a pattern never occurs


def products(neurons: int, terms: np.ndarray) -> np.ndarray:
    """Pattern x term: the product of the term's signs."""
    return 1.0 - 2 * (np.bitwise_count(~np.arange(2**neurons)[:, None] & terms) % 2)


class Loglinear(NamedTuple):
    theta: np.ndarray  # per term
    chances: np.ndarray  # stratum x pattern


class Moments(NamedTuple):
    """Of some terms under a model, once each stratum's rates have explained what they can."""

    mean: np.ndarray  # stratum x term
    slope: np.ndarray  # stratum x neuron x term: the regression on the signs
    signs: np.ndarray  # stratum x neuron: their means
    sign_inverse: np.ndarray  # stratum x neuron x neuron: the inverse of their information
    information: np.ndarray  # term x term


def moments(chances: np.ndarray, sizes: np.ndarray, features: np.ndarray) -> Moments:
    neurons = len(features).bit_length() - 1
    signs = products(neurons, 1 << np.arange(neurons))
    mean, middle = chances @ features, chances @ signs
    weighted = (sizes[:, None] * chances)[:, None, :] * (signs.T - middle[..., None])
    inverse = np.linalg.inv(weighted @ signs + RIDGE * np.eye(neurons))
    cross = np.tensordot(weighted, features, 1)
    slope, terms = inverse @ cross, features.shape[1]
    information = (features.T * (sizes @ chances)) @ features - (mean.T * sizes) @ mean
    information -= cross.reshape(len(sizes) * neurons, terms).T @ slope.reshape(len(sizes) * neurons, terms)
    return Moments(mean, slope, middle, inverse, information + RIDGE * np.eye(terms))


def fit_loglinear(seen: np.ndarray, terms: np.ndarray) -> Loglinear:
    """Newton's method on stratum x pattern counts. The rates are solved for stratum by stratum."""
    neurons, sizes = seen.shape[1].bit_length() - 1, seen.sum(axis=1)
    signs, features = products(neurons, 1 << np.arange(neurons)), products(neurons, terms)

    def judged(rates: np.ndarray, theta: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(rates @ signs.T + features @ theta, axis=1)
        return (seen * logs).sum() - RIDGE / 2 * ((rates**2).sum() + theta @ theta), np.exp(logs)

    rates, theta = np.arctanh(seen @ signs / (sizes[:, None] + 1)), np.zeros(len(terms))
    score, chances = judged(rates, theta)
    for _ in range(100):
        found, surplus = moments(chances, sizes, features), seen - sizes[:, None] * chances
        pull = surplus @ signs - RIDGE * rates
        push = surplus.sum(axis=0) @ features - RIDGE * theta - np.einsum("cn,cnt->t", pull, found.slope)
        turn = np.linalg.solve(found.information, push)
        move, before = np.einsum("cnm,cm->cn", found.sign_inverse, pull) - found.slope @ turn, score
        for stride in 0.5 ** np.arange(20):
            score, chances = judged(rates + stride * move, theta + stride * turn)
            if score >= before:
                break
        rates, theta = rates + stride * move, theta + stride * turn
        if score - before < 1e-5:
            break
    return Loglinear(theta, chances)
