"""Each move on the overall factor model, against the posterior over all 203 partitions of five neurons."""

from functools import cache

import numpy as np
import pytest
from exact import clusters_of, distance, geometric, mixture_probability, normalised, partitions
from scipy import stats
from scipy.special import logsumexp

from cofire.core.jit import kernel
from cofire.core.models.factor.neuron import NEGATIVE
from cofire.core.models.factor.overall import new_overall
from cofire.core.posterior.coclustering import coclustering, less_luck
from cofire.core.sampler.contract import adapt, attach, detach
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.split_merge import new_workspace, split_or_merge
from cofire.core.sampler.sweeps import likely_partners, run_sweeps
from cofire.core.sampler.tempering import tempered_transition

NEURONS, COLUMNS, ALPHA, BETA, SHARE_NEGATIVE = 5, 8, 2.0, 3.0, 0.3
TOLERANCE = 0.025
RESTS = np.array([1, 8, 2, 4, 1])


def make_data():
    rng = np.random.default_rng(5)
    factors = rng.standard_normal((2, COLUMNS))
    data = np.array([[0.9], [-0.8], [0.6], [0.8], [0.7]]) * factors[[0, 0, 0, 1, 1]]
    data += 0.55 * rng.standard_normal(data.shape)
    return (data / np.sqrt((data**2).mean(axis=1, keepdims=True))).astype(np.float32)


DATA = make_data()


@cache
def log_evidence(cluster):
    """The dense normal density of a cluster's data, averaged over the priors by importance sampling."""
    size, count = len(cluster), 2**15
    uniform = stats.qmc.Sobol(3 * size, seed=1).random(count).reshape(count, 3, size)
    rho = np.sqrt(stats.beta(ALPHA, BETA).ppf(uniform[:, 0])) * np.where(uniform[:, 1] < SHARE_NEGATIVE, -1, 1)
    proposal = stats.gamma(4, scale=0.3)
    precision = proposal.ppf(uniform[:, 2])
    correlation = np.where(np.eye(size, dtype=bool), 1, rho[:, :, None] * rho[:, None, :])
    covariance = correlation / np.sqrt(precision[:, :, None] * precision[:, None, :])
    x = DATA[list(cluster)].astype(float)
    density = -0.5 * (COLUMNS * np.linalg.slogdet(covariance)[1] + (np.linalg.inv(covariance) * (x @ x.T)).sum((1, 2)))
    weights = (stats.gamma(1, scale=2).logpdf(precision) - proposal.logpdf(precision)).sum(axis=1)
    return logsumexp(density + weights) - np.log(count)


def posterior(components, alone=True):
    weights = {}
    for labels in partitions(NEURONS, alone):
        if prior := mixture_probability(labels, components, alone):
            groups = clusters_of(labels) + [(i,) for i, label in enumerate(labels) if label == 0]
            weights[labels] = np.log(prior) + sum(map(log_evidence, groups))
    return normalised(weights)


def start(prior):
    model = new_overall(DATA @ DATA.T, COLUMNS, slot_count(prior), ALPHA, BETA, learning=False)
    model.shared[NEGATIVE] = SHARE_NEGATIVE
    first = 0 if np.isfinite(prior.by_count[0, 0]) else 1
    partition, rng = new_partition(np.r_[first, np.ones(4)], prior), np.random.default_rng(0)
    run_sweeps(model, partition, np.ones(0), rng, likely_partners(model.gram))
    return model, partition, rng


@kernel
def one_move_only(model, partition, work, ladder, out, rng):
    """Labels change by split-merge alone or, given a ladder, by tempered transitions alone."""
    for draw in range(len(out)):
        if len(ladder):
            tempered_transition(model, partition, work, ladder, 3, rng)
        for _ in range(0 if len(ladder) else 6):
            first = int(rng.random() * NEURONS)
            split_or_merge(model, partition, work, first, (first + 1 + int(rng.random() * 4)) % NEURONS, rng)
        for neuron in range(NEURONS):
            slot = out[draw, neuron] = partition.labels[neuron]
            detach(model, neuron, slot)
            adapt(model, neuron, slot, rng)
            attach(model, neuron, slot)


def draws_of_one_move(ladder, prior):
    model, partition, rng = start(prior)
    out = np.zeros((200_000, NEURONS), np.uint8)
    one_move_only(model, partition, new_workspace(model.own), np.array(ladder, float), out, rng)
    return out


@pytest.mark.parametrize(("clusters", "alone"), [(None, True), (None, False), (2, True), (3, False)])
@pytest.mark.parametrize("split_merges", [0, 2])
def test_sweeps_match_enumeration(clusters, alone, split_merges):
    model, partition, rng = start(mixture_prior(NEURONS, clusters, alone))
    sweeps = run_sweeps(model, partition, np.ones(120_000), rng, likely_partners(model.gram, 2), split_merges, 10_000)
    assert distance(sweeps.labels, posterior({clusters: 1} if clusters else geometric(NEURONS), alone)) < TOLERANCE


@pytest.mark.parametrize("alone", [True, False])
def test_split_merge_by_itself_matches_enumeration(alone):
    exact = posterior(geometric(NEURONS), alone)
    if alone:  # by itself the move never takes the last neuron out of the alone state
        exact = normalised({labels: np.log(p) for labels, p in exact.items() if 0 in labels})
    assert distance(draws_of_one_move([], mixture_prior(NEURONS, None, alone)), exact) < TOLERANCE


def test_tempered_transitions_by_themselves_match_enumeration():
    draws = draws_of_one_move([1, 0.6, 0.3], mixture_prior(NEURONS))
    assert distance(draws, posterior(geometric(NEURONS))) < TOLERANCE


def test_neurons_that_rest_between_updates_leave_the_posterior_as_it_is():
    model, partition, rng = start(mixture_prior(NEURONS))
    sweeps = run_sweeps(model, partition, np.ones(400_000), rng, likely_partners(model.gram), 0, 10_000, periods=RESTS)
    assert distance(sweeps.labels, posterior(geometric(NEURONS))) < TOLERANCE
    np.testing.assert_allclose((sweeps.surprise != 0).mean(axis=0), 1 / RESTS, atol=0.001)


@pytest.mark.parametrize("periods", [None, RESTS])
def test_taking_off_the_luck_brings_pair_probabilities_closer_to_the_exact_ones(periods):
    exact = sum(p * coclustering(np.array([labels])) for labels, p in posterior(geometric(NEURONS)).items())
    model, partition, rng = start(mixture_prior(NEURONS))
    partners = likely_partners(model.gram)
    runs = [run_sweeps(model, partition, np.ones(500), rng, partners, luck=True, periods=periods) for _ in range(400)]
    counted = np.array([coclustering(run.labels) for run in runs])
    sharpened = np.array([less_luck(matrix, run.luck, 500) for matrix, run in zip(counted, runs, strict=True)])
    np.testing.assert_allclose(sharpened.mean(axis=0), exact, atol=0.008)
    assert sharpened.var(axis=0).sum() < 0.9 * counted.var(axis=0).sum()


def test_a_broken_acceptance_ratio_is_caught():
    prior = mixture_prior(NEURONS, None, False)
    broken = prior._replace(by_count=prior.by_count + 0.4 * np.arange(prior.by_count.shape[1]))
    assert distance(draws_of_one_move([], broken), posterior(geometric(NEURONS), False)) > 3 * TOLERANCE
