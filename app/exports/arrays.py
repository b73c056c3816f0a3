"""A result for MATLAB, and its draws for ArviZ."""

import io

import numpy as np

from cofire.core.outputs import result_arrays
from cofire.core.result import Result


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
    import h5py

    chains, draws, panels = result.trace.shape[:3]
    by_draw = ("chain", "draw", "panel")[: 2 + (panels > 1)]
    shape = (chains, draws, panels)[: len(by_draw)]
    posterior = {
        name.replace(" ", "_"): (by_draw, result.trace[..., q].reshape(shape))
        for q, name in enumerate(result.quantities)
    }
    posterior["label"] = ((*by_draw, "neuron"), result.draws.reshape(*shape, -1))
    square = ("neuron", "other_neuron")
    groups: dict[str, dict[str, tuple[tuple[str, ...], np.ndarray]]] = {
        "posterior": posterior,
        "sample_stats": {"lp": (by_draw[:2], result.trace[..., 0].sum(axis=2))},
        "constant_data": {
            "coclustering": (square, result.coclustering),
            "correlation": (square, result.correlation),
            "cluster": (square[:1], result.cluster),
            "probability": (square[:1], result.probability),
        },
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
                if axis in square:
                    group.create_variable(axis, (axis,), h5py.string_dtype(), result.neuron.astype(object))
                else:
                    group.create_variable(axis, (axis,), data=np.arange(size))
            for name, (axes, values) in variables.items():
                group.create_variable(name, axes, data=values, compression="gzip")
    return file.getvalue()
