import dataclasses
import json

import numpy as np
import pytest

from cofire.core import InputError, Recording, read
from cofire.core.readers import native


@pytest.mark.parametrize("value", [3, 70_000, 0.5, 0.1, np.nan, -1e300])
def test_every_field_comes_back(tmp_path, value):
    counts = np.arange(12.0).reshape(2, 3, 2)
    counts[1, 1, 1] = value
    saved = Recording(
        counts,
        condition=np.array(["left", "é", "left"]),
        neuron=np.array(["007", "7"]),
        bin_seconds=0.05,
        times=np.array([-0.05, 0]),
        metadata={"area": np.array(["M1", "PMd"]), "counts": np.array([1, 2]), "a/b": np.array([0.5, 1])},
        covariates={"area": np.array([0.2, np.nan, 0.3])},
        simulated=True,
    )
    native.write(saved, tmp_path / "a.npz")
    np.testing.assert_equal(dataclasses.asdict(read(tmp_path / "a.npz")), dataclasses.asdict(saved))


def test_a_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", cofire=json.dumps({"version": 99}))
    with pytest.raises(InputError, match="newer cofire"):
        read(tmp_path / "a.npz")
