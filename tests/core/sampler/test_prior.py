import numpy as np
import pytest
from exact import clusters_of, geometric, mixture_probability, partitions

from cofire.core.jit import kernel
from cofire.core.sampler import arithmetic
from cofire.core.sampler.prior import mixture_prior, pair_probability


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("clusters", [None, 1, 3, 9])
def test_the_tables_give_the_mixture_prior(clusters, alone):
    prior, everything = mixture_prior(6, clusters, alone), partitions(6)
    expected = [mixture_probability(p, {clusters: 1} if clusters else geometric(6), alone) for p in everything]
    found = np.zeros(len(everything))
    for place, labels in enumerate(everything):
        sizes = [len(cluster) for cluster in clusters_of(labels)]
        if len(sizes) < prior.by_count.shape[1]:
            found[place] = np.exp(prior.by_count[sum(sizes), len(sizes)] + prior.by_size[sizes].sum())
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert found.sum() == pytest.approx(1)
    assert pair_probability(prior) == pytest.approx(found @ [labels[0] == labels[1] != 0 for labels in everything])


@kernel
def exp_and_log(values, out):
    for place in range(len(values)):
        out[0, place], out[1, place] = arithmetic.exp(values[place]), arithmetic.log(abs(values[place]))


def test_the_vectorised_exp_and_log_are_accurate():
    values = np.r_[np.linspace(-699, 699, 10_000), np.geomspace(1e-300, 1, 1000), -701, -np.inf]
    out = np.zeros((2, len(values)))
    exp_and_log(values, out)
    np.testing.assert_allclose(out[0], np.exp(values), rtol=1e-9, atol=1e-300)
    np.testing.assert_allclose(out[1, :-1], np.log(np.abs(values[:-1])), atol=1e-10)
