"""The versions to which stored draws and findings are tied, and those that a result records."""

import platform
from functools import cache
from importlib.metadata import version

# Raise it when the same recording, settings and seed give other draws, or a slice holds other arrays.
SAMPLER = 2
# Raise it when the same result gives other evidence cards, checks or exports. Those kept are then made anew.
ANALYSES = 3

_LIBRARIES = ("numpy", "scipy", "numba")  # their random numbers and their rounding decide the draws too


@cache
def installed() -> dict[str, str]:
    """cofire, the libraries that decide its draws, and Python."""
    return {name: version(name) for name in ("cofire", *_LIBRARIES)} | {"python": platform.python_version()}


def sampler_version() -> str:
    """Draws may be continued only where this is the same."""
    return ", ".join([f"sampler {SAMPLER}", *(f"{name} {installed()[name]}" for name in _LIBRARIES)])


def analyses_version() -> str:
    """Evidence cards and checks refit, so they depend on the sampler too."""
    return f"analyses {ANALYSES}, {sampler_version()}"
