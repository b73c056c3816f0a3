"""What cofire needs of a library that has no public way to give it. Each test fails when the library changes."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from celery.worker.consumer import Consumer
from numba.core.errors import NumbaError

from cofire.app.server import create_app
from cofire.core.jit import CACHE, kernel


@kernel
def allocate(size):
    return np.ones(size).sum()


def test_numba_counts_no_references_in_kernels():
    with pytest.raises(NumbaError, match="Only accept returning of array passed"):
        allocate(3)


def test_numba_keeps_kernels_in_our_folder():
    assert Path(allocate.stats.cache_path).is_relative_to(CACHE)


def test_dash_serves_the_react_that_mantine_needs(services):
    page = create_app(services).test_client().get("/").text
    assert set(re.findall(r"/react(?:-dom)?@(\d+)", page)) == {"19"}


def test_celery_connects_through_the_method_that_the_worker_overrides():
    assert "self.ensure_connected(" in inspect.getsource(Consumer)
    assert "self.first_connection_attempt = False" in inspect.getsource(Consumer.ensure_connected)
