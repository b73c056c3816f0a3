from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax

from cofire.core import InputError, Recording
from cofire.core.checks.interactions import interactions
from cofire.core.checks.loglinear import fit_loglinear, products

IDS = [str(i) for i in range(1, 11)]


def parity(rng, neurons=6, trials=100, bins=4, share=0.4):
    """Neuron 3 is, in some bins, on when just one of neurons 1 and 2 is: no pair of them is correlated."""
    on = rng.random((neurons, trials, bins)) < 0.5
    on[2] = np.where(rng.random((trials, bins)) < share, on[0] ^ on[1], on[2])
    return on


@pytest.mark.parametrize("as_counts", [False, True])
def test_a_triple_without_pair_correlations_is_found(as_counts):
    rng = np.random.default_rng(0)
    on = parity(rng, neurons=10, trials=200)
    assert np.abs(np.corrcoef(on[:3].reshape(3, -1)) - np.eye(3)).max() < 0.1
    finding = interactions(Recording(rng.poisson(1 + 9 * on) if as_counts else on, np.arange(200) % 4), IDS)
    terms = finding.tables["terms"]
    assert (terms["neurons"][0], terms["p"][0] < 1e-4, terms["p"][1] > 0.05) == ("1, 2, 3", True, True)
    assert abs(terms["strength"][0]) == pytest.approx(np.arctanh(0.4), abs=0.12)
    assert finding.summary.startswith("Pairs do not explain")


def pairwise_world(rng, rate, repeated):
    """Five neurons with strong pair terms and shared tuning, whose bins may merely repeat their trial's pattern."""
    signs = 2 * ((np.arange(32)[:, None] >> np.arange(5)) & 1) - 1
    pairs = sum(rng.normal(0.2, 0.2) * signs[:, i] * signs[:, j] for i, j in combinations(range(5), 2))
    tuning = rate + rng.normal(0, 0.4, (8, 1)) + rng.normal(0, 0.2, (8, 5))
    bounds = softmax(tuning @ signs.T + pairs, axis=1).cumsum(axis=1)[np.arange(160) % 8]
    pattern = (rng.random((160, 1 if repeated else 4, 1)) > bounds[:, None]).sum(axis=2)
    return Recording(np.moveaxis(signs[np.broadcast_to(pattern, (160, 4))] > 0, 2, 0), np.arange(160) % 8)


@pytest.mark.parametrize(("rate", "repeated"), [(0, False), (-0.6, False), (0, True)], ids=["dense", "sparse", "slow"])
def test_pairs_and_tuning_raise_few_false_alarms(rate, repeated):
    worlds = (pairwise_world(rng, rate, repeated) for rng in np.random.default_rng(1).spawn(30))
    assert sum(interactions(world, IDS[:5]).tables["terms"]["p"][0] < 0.05 for world in worlds) <= 3


def test_the_fit_matches_the_rates_of_each_stratum_and_the_pairs_of_all():
    seen, pairs = np.random.default_rng(2).poisson(np.random.default_rng(3).gamma(1, 200, (3, 8))), np.array([3, 5, 6])
    surplus = seen - seen.sum(axis=1, keepdims=True) * fit_loglinear(seen, pairs).chances
    assert np.abs(surplus @ products(3, np.array([1, 2, 4]))).max() < 0.1
    assert np.abs(surplus.sum(axis=0) @ products(3, pairs)).max() < 0.1


@pytest.mark.parametrize(
    ("neurons", "message"),
    [(["1", "2", "2"], "3 to 10"), (["1", "2", "x"], "no neuron x"), (["1", "2", "6"], "Neuron 6 never changes")],
)
def test_a_bad_choice_is_named(neurons, message):
    on = parity(np.random.default_rng(0))
    on[5] = False
    with pytest.raises(InputError, match=message):
        interactions(Recording(on), neurons)
