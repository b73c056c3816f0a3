"""Numerics and readers: `fit(read("recording.npz")).coclustering`.

Names load on first use, so that the command line starts without NumPy or numba.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "Recording": "recording",
    "Result": "result",
    "Settings": "settings",
    "fit": "local",
    "read": "readers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
