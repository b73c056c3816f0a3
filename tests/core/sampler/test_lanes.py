import numpy as np
import pytest

from cofire.core.jit import kernel
from cofire.core.sampler import lanes


@kernel
def functions(x, out):
    for start in range(0, len(x), lanes.WIDTH):
        value = lanes.load(x, start)
        lanes.store(out[0], start, lanes.exp(value))
        lanes.store(out[1], start, lanes.log(abs(value)))
        lanes.store(out[2], start, lanes.log1p(abs(value)))
        lanes.store(out[3], start, lanes.where(value > 0, lanes.sqrt(value), 2 / value - lanes.places() + 20))


@kernel
def reduce_and_copy(x, out):
    value = lanes.load(x, 0)
    lanes.store(out, 0, value)
    return lanes.total(value), lanes.largest(value)


def test_functions_agree_with_numpy_to_single_precision():
    rng = np.random.default_rng(0)
    x = (rng.choice([-1, 1], 5003) * np.exp(rng.uniform(-20, np.log(79), 5003))).astype(np.float32)
    out, exact = np.zeros((4, len(x))), x.astype(float)
    functions(x, out)
    np.testing.assert_allclose(out[0], np.exp(exact), rtol=5e-6)
    np.testing.assert_allclose(out[1], np.log(np.abs(exact)), rtol=6e-7)
    np.testing.assert_allclose(out[2], np.log1p(np.abs(exact)), rtol=6e-7)
    mixed = np.where(x > 0, np.sqrt(np.abs(exact)), 2 / exact - np.arange(len(x)) % 16 + 20)
    np.testing.assert_allclose(out[3], mixed, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("length", [0, 1, 15, 16, 17])
def test_nothing_past_the_end_of_a_row_is_read_or_written(kind, length):
    source, target = np.arange(1, 33, dtype=kind), np.full(32, -1, kind)
    used = min(length, lanes.WIDTH)
    assert reduce_and_copy(source[:length], target[:length]) == (source[:used].sum(), used)
    np.testing.assert_array_equal(target, np.where(np.arange(32) < used, source, -1))
