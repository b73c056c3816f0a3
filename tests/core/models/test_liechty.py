"""The baseline of Liechty, Liechty and Mueller: Geweke's test, and whole fits."""

import numpy as np
import pytest
from exact import z_scores

from cofire.core import InputError, Recording, fit
from cofire.core.models.liechty.likelihood import MEAN_VARIANCE, SCALE, SHAPE, new_grouped
from cofire.core.models.liechty.model import MOST_NEURONS
from cofire.core.sampler.partition import new_partition, slot_count
from cofire.core.sampler.prior import mixture_prior
from cofire.core.sampler.sweeps import likely_partners, run_sweeps

NEURONS, COLUMNS = 4, 5
PRIOR = mixture_prior(NEURONS, 2, alone=False)


def draw_prior(rng):
    while True:
        labels, variance = (rng.random(NEURONS) < rng.random()).astype(int), SCALE / rng.gamma(SHAPE)
        means = rng.normal(0, np.sqrt(MEAN_VARIANCE), 3)[labels[:, None] + labels]
        upper = np.triu(rng.normal(means, np.sqrt(variance)), 1)
        if np.linalg.eigvalsh(matrix := upper + upper.T + np.eye(NEURONS))[0] > 0:
            return 1 + labels, matrix, variance


def statistics(labels, matrix, variance):
    r, together = matrix[np.triu_indices(NEURONS, 1)], labels[0] == labels[1]
    return [r.mean(), np.mean(r**2), r.std(), np.log(variance), together, together * r[0], len(set(labels.tolist()))]


def geweke(steps, strength=1.0):
    rng = np.random.default_rng(4)
    labels, matrix, variance = draw_prior(rng)
    model, partition = new_grouped(np.ones((NEURONS, COLUMNS)), slot_count(PRIOR)), new_partition(labels, PRIOR)
    model.own[:], model.shared[:], partners, rows = matrix, variance, likely_partners(np.ones((NEURONS, NEURONS))), []
    for _ in range(steps):
        root = np.linalg.cholesky(strength * model.own + (1 - strength) * np.eye(NEURONS))
        data = root @ rng.standard_normal((NEURONS, COLUMNS))
        model.scatter[:] = data @ data.T
        run_sweeps(model, partition, np.ones(10), rng, partners, 0.5)
        rows.append(statistics(partition.labels, model.own, model.shared[0]))
    independent = [statistics(*draw_prior(rng)) for _ in range(steps // 4)]
    return z_scores(np.array(rows, float), np.array(independent, float), batches=20)


def test_the_sampler_keeps_the_prior():
    assert np.abs(geweke(10_000)).max() < 4


def test_a_wrong_likelihood_is_caught():
    assert np.abs(geweke(2_000, strength=0.3)).max() > 6


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_two_blocks_are_found(preset):
    truth = np.kron(np.eye(2), np.full((4, 4), 0.5)) + 0.5 * np.eye(8)
    sample = np.random.default_rng(0).multivariate_normal(np.zeros(8), truth, 200)
    result = fit(Recording(sample.T[:, :, None]), model="liechty", preset=preset, clusters=2)
    assert np.array_equal(result.coclustering > 0.5, truth > 0)
    assert np.abs(result.correlation - truth).max() < 0.2


def test_noise_is_alone_by_default():
    noise = np.random.default_rng(0).standard_normal((12, 100, 1))
    assert not fit(Recording(noise), model="liechty").cluster.any()


def test_too_many_neurons_are_refused():
    with pytest.raises(InputError, match=f"at most {MOST_NEURONS} neurons"):
        fit(Recording(np.ones((MOST_NEURONS + 1, 9, 1))), model="liechty")
