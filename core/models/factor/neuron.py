"""One neuron given the other members of its cluster: the density, the priors and the updates of its parameters.

With x the neuron's n contrasts times its gain (1 / scale), x = rho gamma + sqrt(1 - rho^2) e. The cluster's factor
gamma is integrated out. The loading is held as the odds w = rho^2 / (1 - rho^2) and a sign. Over the other members,

    P = 1 + sum w        m = (1 / P) sum x sign sqrt(w (1 + w))        x ~ N(rho m, (1 - rho^2 (1 - 1 / P)) I)
"""

import math

import numpy as np

from cofire.core.jit import inline, step
from cofire.core.sampler import lanes
from cofire.core.sampler.arithmetic import accept, exp, log
from cofire.core.sampler.lanes import Lanes

ODDS, SIGN, GAIN, OFFSET = range(4)  # columns of `own`
ALPHA, BETA, NEGATIVE = range(3)  # places in `shared`

GAIN_SHAPE, GAIN_RATE = 1.0, 0.5  # gain^2 ~ Gamma: vague, for standardised data
MOST_ODDS = 1e3  # two copies of one neuron would otherwise drive the noise to 0
NEGATIVE_PRIOR = (1.0, 3.0)  # Beta prior on the share of negative loadings
# rho^2 ~ Beta(alpha, beta), learned within these bounds. Loadings near 0 would let pure noise join any cluster.
ALPHA_RANGE = (3.0, 8.0)
MEAN_RANGE = (0.07, 0.8)


@inline
def predictive(odds: Lanes, doubt: Lanes, n: Lanes, xx: Lanes, xm: Lanes, mm: Lanes) -> tuple[Lanes, Lanes]:
    """The log density of x against being alone is even + sign * odd; returns (even, odd). `doubt` is 1 / P."""
    known, shrink = 1 - doubt, 1 / (1 + odds * doubt)
    even = 0.5 * (n * lanes.log1p(odds * known * shrink) - odds * shrink * (xx * known + mm))
    return even, lanes.sqrt(odds * (1 + odds)) * xm * shrink


@inline
def weight(odds: float) -> float:
    """rho / (1 - rho^2): how much a member counts in its cluster's sum."""
    return math.sqrt(odds * (1 + odds))


@inline
def log_prior_odds(odds: Lanes, alpha: float, beta: float) -> Lanes:
    """Density of log odds, without its constant."""
    return lanes.where(odds < MOST_ODDS, alpha * lanes.log(odds) - (alpha + beta) * lanes.log(1 + odds), -np.inf)


@inline
def prior_change(old: float, new: float, alpha: float, beta: float) -> float:
    """By how much `log_prior_odds` rises."""
    return lanes.first(log_prior_odds(lanes.filled(new), alpha, beta) - log_prior_odds(lanes.filled(old), alpha, beta))


@inline
def odds_spread(alpha: float, signal: float) -> float:
    """About the posterior standard deviation of log odds, where `signal` is the squared z-score of the loading."""
    return 1 / math.sqrt(0.6 * alpha + 0.25 * signal)


@inline
def propose_odds(odds: float, alpha: float, signal: float, rng: np.random.Generator) -> float:
    """A symmetric step in log odds. Its tails are heavy, or with many trials a poor start would creep for long."""
    return odds * exp(1.2 * odds_spread(alpha, signal) * rng.standard_normal() / (0.04 + rng.random()))


@inline
def draw_gain(gain: float, n: float, curvature: float, slope: float, rng: np.random.Generator) -> float:
    """Update the gain u, whose likelihood is u^n exp(slope u - curvature u^2 / 2).

    The proposal replaces log u by its tangent at the mode. That bounds the target, so no start can stick.
    """
    power, curvature = n + 2 * GAIN_SHAPE - 1, curvature + 2 * GAIN_RATE
    mode = (slope + math.sqrt(slope * slope + 4 * curvature * power)) / (2 * curvature)
    proposal = mode + rng.standard_normal() / math.sqrt(curvature)
    if proposal > 0 and accept(power * (log(proposal / gain) - (proposal - gain) / mode), rng):
        return proposal
    return gain


@step
def log_beta(alpha: float, beta: float) -> float:
    return math.lgamma(alpha) + math.lgamma(beta) - math.lgamma(alpha + beta)


@step
def learn_loadings(own: np.ndarray, shared: np.ndarray, used: np.ndarray, rng: np.random.Generator) -> None:
    """Update the prior of the loadings' sizes and signs from those that are `used`, and draw the others from it.

    Log alpha and the logit of the mean of rho^2 are uniform within their bounds. The unused loadings are left out of
    the update because they only echo the prior, and would hold it in place.
    """
    neurons, negatives, log_shares, log_rests = 0, 0, 0.0, 0.0
    for neuron in range(len(own)):
        if used[neuron]:
            neurons += 1
            negatives += own[neuron, SIGN] < 0
            log_shares += log(own[neuron, ODDS] / (1 + own[neuron, ODDS]))
            log_rests -= log(1 + own[neuron, ODDS])
    shared[NEGATIVE] = rng.beta(NEGATIVE_PRIOR[0] + negatives, NEGATIVE_PRIOR[1] + neurons - negatives)
    for _ in range(4):
        alpha, beta = shared[ALPHA], shared[BETA]
        common = exp(2 * rng.standard_normal() / math.sqrt(4 + neurons))
        new_alpha, new_beta = alpha * common, beta * common * exp(rng.standard_normal() / math.sqrt(4 + neurons))
        mean = new_alpha / (new_alpha + new_beta)
        if ALPHA_RANGE[0] < new_alpha < ALPHA_RANGE[1] and MEAN_RANGE[0] < mean < MEAN_RANGE[1]:
            change = (new_alpha - alpha) * log_shares + (new_beta - beta) * log_rests
            if accept(change - neurons * (log_beta(new_alpha, new_beta) - log_beta(alpha, beta)), rng):
                shared[ALPHA], shared[BETA] = new_alpha, new_beta
    for neuron in range(len(own)):
        if not used[neuron]:
            own[neuron, ODDS] = MOST_ODDS
            while own[neuron, ODDS] >= MOST_ODDS:
                own[neuron, ODDS] = rng.standard_gamma(shared[ALPHA]) / rng.standard_gamma(shared[BETA])
            own[neuron, SIGN] = -1.0 if rng.random() < shared[NEGATIVE] else 1.0


@step
def log_loading_volume(own: np.ndarray, shared: np.ndarray, neuron: int, signal: float) -> float:
    """Log prior of a member's loading, plus the entropy of its posterior."""
    alpha, beta = shared[ALPHA], shared[BETA]
    sign = shared[NEGATIVE] if own[neuron, SIGN] < 0 else 1 - shared[NEGATIVE]
    width = odds_spread(alpha, signal) * math.sqrt(2 * math.pi * math.e)
    return lanes.first(log_prior_odds(lanes.filled(own[neuron, ODDS]), alpha, beta)) + log(sign * width)
