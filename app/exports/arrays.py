"""A result for MATLAB, and its draws for ArviZ."""

import io
from typing import Any

import numpy as np

from cofire.core.census import VARIANCE_PARTS
from cofire.core.outputs import result_arrays
from cofire.core.result import Result

SQUARE = ("neuron", "other_neuron")
CELLS = ("cluster_number", "condition", "bin")
AXES = {  # of the arrays that go beside the draws
    "coclustering": SQUARE,
    "correlation": SQUARE,
    "cluster": ("neuron",),
    "probability": ("neuron",),
    "status": ("neuron",),
    "cluster_distinct": ("cluster_number",),
    "cluster_edge": ("cluster_number",),
    "cluster_loading": ("neuron", "cluster_number"),
    "background_loading": ("neuron", "background_factor"),
    "variance_parts": ("neuron", "part"),
    "cell_strength": CELLS,
    "cell_strength_interval": (*CELLS, "bound"),
}


def to_mat(result: Result) -> bytes:
    """The keys of result.npz. Text becomes cell arrays, which keep each ID's own length."""
    from scipy.io import savemat

    arrays = {key: a.astype(object) if a.dtype.kind == "U" else a for key, a in result_arrays(result).items()}
    file = io.BytesIO()
    savemat(file, arrays, oned_as="column", long_field_names=True, do_compression=True)
    return file.getvalue()


def to_netcdf(result: Result) -> bytes:
    """The groups of an InferenceData. `label` is 0 for alone, and is comparable only within a draw."""
    import h5netcdf

    chains, draws, panels = result.trace.shape[:3]
    by_draw = ("chain", "draw", "panel")[: 2 + (panels > 1)]
    shape = (chains, draws, panels)[: len(by_draw)]
    posterior = {
        name.replace(" ", "_"): (by_draw, result.trace[..., q].reshape(shape))
        for q, name in enumerate(result.quantities)
    }
    posterior["label"] = ((*by_draw, "neuron"), result.draws.reshape(*shape, -1))
    constants = {name: (axes, getattr(result, name)) for name, axes in AXES.items()}
    labels = dict.fromkeys(SQUARE, result.neuron) | {
        "cluster_number": np.arange(1, result.cluster.max() + 1),
        "condition": result.condition,
        "part": np.array(VARIANCE_PARTS),
        "bound": np.array(["low", "high"]),
    }
    groups: dict[str, dict[str, tuple[tuple[str, ...], np.ndarray]]] = {
        "posterior": posterior,
        "sample_stats": {"lp": (by_draw[:2], result.trace[..., 0].sum(axis=2))},
        # To NetCDF an axis of length 0 is one that may grow.
        "constant_data": {name: one for name, one in constants.items() if one[1] is not None and one[1].size},
    }
    file = io.BytesIO()
    with h5netcdf.File(file, "w") as root:
        for title, variables in groups.items():
            group = root.create_group(title)
            group.attrs.update(inference_library="cofire", inference_library_version=result.versions["cofire"])
            sizes = {
                axis: size for axes, values in variables.values() for axis, size in zip(axes, values.shape, strict=True)
            }
            group.dimensions = sizes
            for axis, size in sizes.items():
                _add_variable(group, axis, (axis,), labels.get(axis, np.arange(size)))
            for name, (axes, values) in variables.items():
                _add_variable(group, name, axes, values)
    return file.getvalue()


def _add_variable(group: Any, name: str, axes: tuple[str, ...], values: np.ndarray) -> None:
    """NetCDF has no booleans; they become 0 and 1."""
    import h5py

    if values.dtype.kind == "U":
        group.create_variable(name, axes, h5py.string_dtype(), values.astype(object))
    else:
        group.create_variable(
            name, axes, data=values.astype(np.int8) if values.dtype == bool else values, compression="gzip"
        )
