"""The multi-factor model: Geweke's test against a generative model in plain NumPy, and planted clusters."""

import numpy as np
import pytest
from exact import geometric, z_scores

from cofire.core import InputError, Recording, fit
from cofire.core.models.factor.neuron import GAIN_RATE, GAIN_SHAPE
from cofire.core.models.multifactor.likelihood import GAIN, LOADINGS, RANK, RANK_ODDS, new_ranked
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.sweeps import likely_partners, run_sweeps

NEURONS, COLUMNS, MOST, ALPHA, BETA = 4, 6, 3, 2.0, 3.0
PRIOR = mixture_prior(NEURONS)
RANKS = RANK_ODDS ** np.arange(MOST) / np.sum(RANK_ODDS ** np.arange(MOST))


def draw_prior(rng):
    k = 1 + rng.choice(NEURONS, p=list(geometric(NEURONS).values()))
    labels = (1 + rng.choice(k, NEURONS, p=rng.dirichlet(np.ones(k)))) * (rng.random(NEURONS) < rng.random())
    ranks = np.r_[0, 1 + rng.choice(MOST, slot_count(PRIOR) - 1, p=RANKS)]
    own = rng.standard_normal((NEURONS, LOADINGS + 2 * MOST))
    rho = own[:, LOADINGS : LOADINGS + MOST]
    rho *= np.arange(MOST) < ranks[labels, None]
    rho *= np.sqrt(rng.beta(ALPHA, BETA, NEURONS) / ((rho**2).sum(axis=1) + 1e-300))[:, None]
    own[:, GAIN], own[:, RANK] = np.sqrt(rng.gamma(GAIN_SHAPE, 1 / GAIN_RATE, NEURONS)), ranks[labels]
    return labels, own, ranks


def statistics(labels, own):
    rho, together = own[:, LOADINGS : LOADINGS + MOST], labels[0] == labels[1] != 0
    return [
        np.mean(labels == 0),
        len(set(labels.tolist()) - {0}),
        together,
        together * (rho[0] @ rho[1]) ** 2,
        np.log(own[:, GAIN]).mean(),
        *(np.mean(own[:, RANK] == rank) for rank in (1, 2, 3)),
        *np.mean(rho**2, axis=0),
    ]


def geweke(steps, strength=1.0):
    rng = np.random.default_rng(3)
    labels, own, ranks = draw_prior(rng)
    model = new_ranked(np.zeros((NEURONS, COLUMNS), np.float32), slot_count(PRIOR), MOST, ALPHA, BETA)
    model.own[:], model.ranks[:], partition = own, ranks, new_partition(labels, PRIOR)
    partners, rows = likely_partners(np.ones((NEURONS, NEURONS))), []
    for _ in range(steps):
        rho = strength * model.own[:, LOADINGS : LOADINGS + MOST]
        shared = np.einsum("nq,nqc->nc", rho, rng.standard_normal((len(ranks), MOST, COLUMNS))[partition.labels])
        noise = np.sqrt(1 - (rho**2).sum(axis=1, keepdims=True)) * rng.standard_normal(shared.shape)
        model.data[:] = (shared + noise) / model.own[:, [GAIN]]
        model.squares[:] = (model.data**2).sum(axis=1)
        run_sweeps(model, partition, np.ones(2), rng, partners, 2)
        rows.append(statistics(partition.labels, model.own))
    independent = [statistics(*draw_prior(rng)[:2]) for _ in range(steps // 4)]
    return z_scores(np.array(rows, float), np.array(independent, float))


def test_the_sampler_keeps_the_prior():
    assert np.abs(geweke(12_000)).max() < 4


def test_a_wrong_likelihood_is_caught():
    assert np.abs(geweke(12_000, strength=0.0)).max() > 4


def planted(seed, gain=0.0):
    """Spike counts of 12 neurons that mix two signals in all proportions, 8 and 6 that share one each, and 10 alone."""
    rng = np.random.default_rng(seed)
    truth, angle = np.repeat([1, 2, 3, 0], [12, 8, 6, 10]), np.linspace(0, np.pi, 12, endpoint=False)
    loadings = np.zeros((36, 5))
    loadings[:12, :2], loadings[12:20, 2], loadings[20:26, 3] = np.c_[np.cos(angle), np.sin(angle)], 1, 1
    loadings[:, 4] = gain
    log_rate = np.log(5) + 0.35 * np.tensordot(loadings, rng.standard_normal((5, 120, 4)), 1)
    return Recording(rng.poisson(np.exp(log_rate)), np.arange(120) % 4), truth


@pytest.mark.parametrize("gain", [0.0, 0.5])
def test_a_cluster_of_two_factors_comes_back_whole(gain):
    recording, truth = planted(1, gain)
    result = fit(recording, model="multifactor")
    assert result.converged
    assert result.cluster.tolist() == truth.tolist()
    assert result.extras["factor_probability"].argmax(axis=1).tolist() == [1, 0, 0]
    assert np.isfinite(result.extras["factor_loading"]).sum(axis=0).tolist() == [26, 12, 0]


def test_one_factor_to_a_cluster_splits_it():
    result = fit(planted(1)[0], model="multifactor", factors=1, population="off", draws=50)
    assert len(set(result.cluster[:12])) > 1


def test_there_is_no_published_form():
    with pytest.raises(InputError, match="no published form"):
        fit(planted(1)[0], model="multifactor", preset="paper")
