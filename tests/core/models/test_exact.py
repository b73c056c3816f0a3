"""Each model's sampler against its posterior over all partitions, computed with dense matrices and SciPy."""

from functools import cache
from math import factorial

import numpy as np
import pytest
from exact import clusters_of, distance, geometric, mixture_probability, normalised, partitions
from scipy import linalg, stats
from scipy.special import gamma, logsumexp

from cofire.core import Recording, Settings
from cofire.core.models.block.canonical import draw_canonical
from cofire.core.models.block.likelihood import LEARNED, POSTER, RANGES, new_block
from cofire.core.models.profile import shapes
from cofire.core.models.profile.model import LADDER, ProfileModel
from cofire.core.models.scalar.cluster_noise import MEAN_RANGE, new_cluster_noise
from cofire.core.models.scalar.equal import new_equal
from cofire.core.models.vector.likelihood import PRECISION_RANGE
from cofire.core.models.vector.sums import VectorPrior, new_vector
from cofire.core.posterior.blocks import block_basis
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.random_walk import search
from cofire.core.sampler.split_merge import new_workspace
from cofire.core.sampler.sweeps import likely_partners, run_sweeps

TOLERANCE = 0.025


def planted(columns, seed=5):
    rng = np.random.default_rng(seed)
    data = np.array([[0.9], [0.8], [-0.6], [0.8], [0.7]]) * rng.standard_normal((2, columns))[[0, 0, 0, 1, 1]]
    data += 0.55 * rng.standard_normal(data.shape)
    return data / np.sqrt((data**2).mean(axis=1, keepdims=True))


DATA = planted(8)


def log_normal(x, covariance):
    """Of the columns of x, for a stack of covariances."""
    quadratic = (np.linalg.inv(covariance) * (x @ x.T)).sum(axis=(-1, -2))
    return -0.5 * (x.shape[1] * np.linalg.slogdet(2 * np.pi * covariance)[1] + quadratic)


def log_uniform(bounds, count=6):
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return bounds[0] * (bounds[1] / bounds[0]) ** ((nodes + 1) / 2), weights / 2


def posterior(log_evidence, alone, neurons=5, hyper=((None,), (1.0,)), components=None):
    weights = {}
    for labels in partitions(neurons, alone):
        if prior := mixture_probability(labels, components or geometric(neurons), alone):
            weights[labels] = np.log(prior) + logsumexp([log_evidence(labels, h) for h in hyper[0]], b=hyper[1])
    return normalised(weights)


def separable(of_cluster, of_lone=lambda i, h: stats.norm.logpdf(DATA[i]).sum()):
    of_cluster, of_lone = cache(of_cluster), cache(of_lone)
    return lambda labels, h: (
        sum(of_cluster(cluster, h) for cluster in clusters_of(labels))
        + sum(of_lone(i, h) for i, label in enumerate(labels) if label == 0)
    )


def sample(model, prior, split_merges, sweeps=100_000):
    neurons = len(model.own)
    partition, partners = new_partition(np.ones(neurons), prior), likely_partners(np.zeros((neurons, neurons)))
    return run_sweeps(
        model, partition, np.ones(sweeps), np.random.default_rng(0), partners, split_merges, sweeps
    ).labels


@cache
def cluster_noise_posterior(shape, learning):
    def evidence(cluster, rate):
        size = len(cluster)
        uniform = stats.qmc.Sobol(size + 1, seed=1).random(2**14)
        a = np.sign(uniform[:, 1:] - 0.5) * np.sqrt(stats.gamma(shape).ppf(abs(2 * uniform[:, 1:] - 1)) / rate)
        variance = stats.invgamma(1, scale=0.5).ppf(uniform[:, 0])
        covariance = variance[:, None, None] * (np.eye(size) + a[:, :, None] * a[:, None, :])
        return logsumexp(log_normal(DATA[list(cluster)], covariance)) - np.log(len(a))

    if learning:
        return posterior(separable(evidence), True, hyper=log_uniform(shape / np.array(MEAN_RANGE)))
    return posterior(separable(evidence), False, hyper=((0.5,), (1.0,)), components={3: 1})


@pytest.mark.parametrize("split_merges", [0, 2])
@pytest.mark.parametrize(("shape", "learning"), [(0.5, False), (2.0, True)])
def test_cluster_noise(shape, learning, split_merges):
    prior = mixture_prior(5) if learning else mixture_prior(5, 3, alone=False)
    model = new_cluster_noise(DATA, slot_count(prior), shape, 1.0 if learning else 0.5, learning)
    assert distance(sample(model, prior, split_merges, 250_000), cluster_noise_posterior(shape, learning)) < TOLERANCE


def equal_evidence(x, alpha, beta, floor):
    """A plain, fine grid over the log odds of the correlation."""
    log_excess, width = np.linspace(-12, 9, 2000, retstep=True)
    odds = (floor + np.exp(log_excess))[:, None, None]
    prior = stats.betaprime(alpha, beta).logpdf(np.exp(log_excess)) + log_excess
    return logsumexp(log_normal(x, (np.eye(len(x)) + odds) / (1 + odds)) + prior) + np.log(width)


@pytest.mark.parametrize(("odds_prior", "alone"), [((1.0, 1.0, 0.0), False), ((1.5, 5.0, 0.03), True)])
def test_equal(odds_prior, alone):
    exact = posterior(separable(lambda cluster, _: equal_evidence(DATA[list(cluster)], *odds_prior)), alone)
    prior = mixture_prior(5, alone=alone)
    assert distance(sample(new_equal(DATA, slot_count(prior), *odds_prior), prior, 1), exact) < TOLERANCE


@pytest.mark.parametrize(("columns", "correlation"), [(11, 0.9), (30, 0.0), (400, 0.05), (400, 0.5)])
def test_equal_quadrature_holds_for_narrow_and_wide_posteriors(columns, correlation):
    rng, prior = np.random.default_rng(1), mixture_prior(4, 1, alone=False)
    x = np.sqrt(correlation) * rng.standard_normal(columns) + np.sqrt(1 - correlation) * rng.normal(size=(4, columns))
    x /= np.sqrt((x**2).mean(axis=1, keepdims=True))
    model = new_equal(x, slot_count(prior), 1.5, 5.0, 0.03)
    sample(model, prior, 0, sweeps=1)
    found = model.scores.sum() - x.size / 2 * np.log(2 * np.pi)
    assert found == pytest.approx(equal_evidence(x, 1.5, 5.0, 0.03), abs=0.02)


def block_evidence(labels, prior):
    """Likelihood times prior over posterior, at one block covariance matrix built as Q D Q'."""
    clusters, n = clusters_of(labels), DATA.shape[1]
    total = stats.norm.logpdf(DATA[np.array(labels) == 0]).sum()
    if not clusters:
        return total
    x, sizes, count = DATA[np.concatenate(clusters)], np.array([len(c) for c in clusters]), len(clusters)
    means = linalg.block_diag(*(np.full((size, 1), size**-0.5) for size in sizes))
    a, variance = np.eye(count) + 0.2, 0.7
    total += log_normal(x, means @ a @ means.T + variance * (np.eye(len(x)) - means @ means.T))
    scale, freedom, eta = np.diag(prior.mass * (1 + (sizes - 1) * prior.within)), count + prior.excess, means.T @ x
    total += stats.invwishart.logpdf(a, freedom, scale) - stats.invwishart.logpdf(a, freedom + n, scale + eta @ eta.T)
    for cluster in clusters:
        rest = DATA[list(cluster)] - DATA[list(cluster)].mean(axis=0)
        shape = prior.shape + n * (len(cluster) - 1) / 2
        total += stats.invgamma.logpdf(variance, prior.shape, scale=prior.rate)
        total -= stats.invgamma.logpdf(variance, shape, scale=prior.rate + np.sum(rest**2) / 2)
    return total


def test_block_as_on_the_poster():
    poisson = {k: 1 / factorial(k - 1) for k in range(1, 6)}
    exact = posterior(lambda labels, _: block_evidence(labels, POSTER), False, components=poisson)
    prior = mixture_prior(5, alone=False, poisson=True)
    for split_merges in (0, 2):
        assert distance(sample(new_block(DATA, slot_count(prior), POSTER), prior, split_merges), exact) < TOLERANCE
    broken = new_block(DATA, slot_count(prior), POSTER._replace(excess=1.0, mass=3.0))
    assert distance(sample(broken, prior, 0), exact) > 3 * TOLERANCE


def test_block_with_a_learned_scale():
    (withins, first), (excesses, second) = (log_uniform(bounds, 3) for bounds in RANGES)
    priors = [LEARNED._replace(within=w, excess=e, mass=e, rate=1.5 * (1 - w)) for w in withins for e in excesses]
    exact, prior = posterior(block_evidence, True, hyper=(priors, np.outer(first, second).ravel())), mixture_prior(5)
    assert distance(sample(new_block(DATA, slot_count(prior), LEARNED), prior, 1, 150_000), exact) < TOLERANCE


def test_draws_of_a_and_lambda_have_their_conjugate_means():
    model, labels, rng = new_block(DATA, 20, POSTER), np.array([4, 4, 4, 7, 7]), np.random.default_rng(0)
    within, triangles = zip(*(draw_canonical(model, labels, model.shared, rng) for _ in range(4000)), strict=True)
    eta = block_basis(labels) @ DATA
    expected = stats.invwishart(2 + 8, np.diag([3, 2]) + eta @ eta.T).mean()
    assert np.mean(triangles, axis=0) == pytest.approx(expected[np.tril_indices(2)], abs=0.06)
    squares = np.sum((DATA[3:] - DATA[3:].mean(axis=0)) ** 2)
    assert np.mean(within, axis=0)[4] == pytest.approx(stats.invgamma(20 + 4, scale=10 + squares / 2).mean(), rel=0.02)


@pytest.mark.parametrize("learning", [False, True])
def test_vector(learning):
    data, count = planted(10, seed=2)[:4].reshape(4, 2, 5), 2**16
    data[:, 1] += 0.5 * data[:, 0]
    rng, widest = np.random.default_rng(1), stats.norm(scale=PRECISION_RANGE[0] ** -0.5)
    noise = stats.invwishart(14, 7 * np.eye(2)).rvs((count, 4), random_state=rng)
    loadings = widest.rvs((count, 4, 2), random_state=rng)

    @cache
    def densities(cluster, loaded):
        columns = (loaded * loadings[:, cluster, :, None] * np.eye(2)).reshape(count, -1, 2)
        covariance = columns @ columns.swapaxes(1, 2)
        for place, neuron in enumerate(cluster):
            covariance[:, 2 * place : 2 * place + 2, 2 * place : 2 * place + 2] += noise[:, neuron] * (
                1 if loaded else 11 / 7
            )
        return log_normal(data[list(cluster)].reshape(-1, 5), covariance) - np.log(count)

    def evidence(cluster, precision):
        w = loadings[:, cluster]
        weights = (stats.norm.logpdf(w, scale=precision**-0.5) - widest.logpdf(w)).sum(axis=(1, 2))
        return logsumexp(densities(cluster, True) + weights)

    hyper = log_uniform(PRECISION_RANGE, 3) if learning else ((2.0,), (1.0,))
    exact = posterior(separable(evidence, lambda i, _: logsumexp(densities((i,), False))), learning, 4, hyper)
    prior = mixture_prior(4, alone=learning)
    model = new_vector(data, slot_count(prior), VectorPrior(14.0, 7.0, 2.0, learning, lone_scale=11.0))
    assert distance(sample(model, prior, int(learning), 60_000), exact) < TOLERANCE


TIMES = np.array([0.0, 1, 2, 4, 5, 7, 8])


def profile_model(noise, **options):
    rng = np.random.default_rng(3)
    table = np.sin(TIMES * np.array([[0.6], [0.6], [0.7], [0.3], [0.3]])) + noise * rng.standard_normal((5, 7))
    return ProfileModel(Recording(table[:, None], times=TIMES), Settings(model="profile", **options))


def printed_objective(y, x, z, nu):
    (n, p), q, mean = y.shape, x.shape[1], y.mean(axis=0)
    inverse = np.linalg.inv(np.eye(p) + n * nu * z @ z.T)
    left = mean - x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ mean)
    variance, half = (np.sum((y - mean) ** 2) + n * left @ inverse @ left) / (n * p), (n * p - q) / 2
    above = factorial(n) * gamma(half) * np.linalg.det(x.T @ inverse @ x) ** -0.5 * np.pi ** (q / 2)
    roots = np.sqrt(1 + n * nu * np.linalg.eigvalsh(z.T @ z)).prod()
    return np.log(above / (n ** (n * p / 2) * p**half * variance ** (half - 1) * roots))


@pytest.mark.parametrize("updates", [0, 3])
@pytest.mark.parametrize("options", [{"basis": "fourier", "period": 11}, {"basis": "spline", "knots": 2, "degree": 1}])
def test_random_walk_and_tempered_transitions_on_the_printed_objective(options, updates):
    model = profile_model(0.7, preset="paper", **options)
    y, x, z = model.complete, model.basis.fixed, model.basis.random
    scores = {
        labels: sum(printed_objective(y[list(cluster)], x, z, 1.0) for cluster in clusters_of(labels))
        for labels in partitions(5, alone=False)
    }
    chain, rng = model.chain(model.panels[0], 1.0, None), np.random.default_rng(0)
    chain.start(rng)
    trace, labels = np.zeros((150_000, 3)), np.zeros((150_000, 5), np.uint8)
    search(chain.model, chain.partition, new_workspace(chain.model.own), LADDER, updates, trace, labels, rng)
    assert max(normalised(scores).values()) < 0.8
    assert distance(labels, normalised(scores)) < TOLERANCE
    assert trace[:, 0].max() == pytest.approx(max(scores.values()))


def test_profile_shapes():
    model = profile_model(0.45, basis="fourier", period=11)
    likelihood, prior = model.form.likelihood(model.complete, 30), mixture_prior(5)
    theta, learned = np.array([2.0, 0.3, 0.1, 0.05, 0.2, 0.1, 3.0, 2.0]), (0.3, 6.0)
    likelihood.shared[:], likelihood.bounds[:] = theta, theta[:, None]
    likelihood.bounds[shapes.BETA] = learned
    data, terms = model.complete @ model.form.rotation, model.form.terms
    p, within = data.shape[1], theta[2:6] @ terms[2:]

    def densities(cluster, beta, correct_all=False):
        """Each coordinate is a normal vector over the members; their shares of signal are averaged over the prior."""
        normal = stats.norm.ppf(stats.qmc.Sobol(len(cluster), seed=1).random(2**11))
        odds = shapes.LEAST_ODDS + theta[shapes.TYPICAL_ODDS] * np.exp(shapes.ODDS_SPREAD * normal)
        rho, total = np.sqrt(odds / (1 + odds)), 0
        for j, between in enumerate(beta * terms[0] + theta[1] * terms[1]):
            own = rho**2 * within[j] + 1 - rho**2
            covariance = between * rho[:, :, None] * rho[:, None, :] + own[:, :, None] * np.eye(len(cluster))
            total += log_normal(data[list(cluster), j, None], covariance)
            total += np.log(own + correct_all * between * rho**2).sum(axis=1) / (2 * p)
        return logsumexp(total) - np.log(len(rho))

    def lone(i, beta):
        white = max(stats.norm.logpdf(data[i], scale=s).sum() + np.log(s) for s in np.linspace(0.8, 1.4, 200))
        return shapes.LONE_MARGIN + logsumexp([white, densities((i,), beta, True)], b=[1 / 3, 2 / 3])

    exact = posterior(separable(densities, lone), True, hyper=log_uniform(learned, 4))
    assert max(exact.values()) < 0.8
    assert distance(sample(likelihood, prior, 1), exact) < TOLERANCE
