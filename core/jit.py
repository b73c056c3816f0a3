"""How kernels are compiled, and where the machine code is kept."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import overload
from platformdirs import user_cache_path

# Kernels never allocate, so reference counting (_nrt) is off: it would cost more than their arithmetic.
# numba has no public option for that or for a cache folder of our own; tests/test_library_internals.py holds both.
# NaN and infinity keep their meaning, since -inf is the log weight of what a prior forbids.
_OPTIONS: Any = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
    "no_cfunc_wrapper": True,
}


def _cache_folder() -> Path:
    """One folder per state of the kernel sources: numba alone would miss a change to a callee in another file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    kernels = (source for source in sources if re.search(rb"from (cofire.core.jit|numba)", source))
    digest = hashlib.sha256(b"".join(kernels))
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("cofire")) / digest.hexdigest()[:16]


CACHE = _cache_folder()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, may not allocate, and is cached on disk."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(CACHE)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a function callable from kernels. From Python it stays a plain function."""
    overload(function, jit_options=_OPTIONS, strict=False)(lambda *args: function)
    return function


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `step`, for small functions inside hot loops."""
    overload(function, jit_options=_OPTIONS | {"forceinline": True}, strict=False)(lambda *args: function)
    return function


def implements[Function: Callable[..., Any]](
    generic: Callable[..., Any], state: type, hot: bool = False
) -> Callable[[Function], Function]:
    """Make a function what `generic` does when its first argument is the named tuple `state`.

    Dispatch on the type keeps kernels cacheable, which passing a compiled function would not.
    """

    def register(function: Function) -> Function:
        def choose(*args: Any) -> Function | None:
            return function if getattr(args[0], "instance_class", None) is state else None

        overload(generic, jit_options=_OPTIONS | {"forceinline": hot}, strict=False)(choose)
        return function

    return register
