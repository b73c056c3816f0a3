from dataclasses import fields

import numpy as np

from cofire.core.result import Result


def differences(one: Result, other: Result) -> list[str]:
    """The names of the fields that are not the same to the bit."""

    def same(a: object, b: object) -> bool:
        if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
            return (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())
        if isinstance(a, dict) and isinstance(b, dict):
            return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
        return a == b

    return [field.name for field in fields(Result) if not same(getattr(one, field.name), getattr(other, field.name))]
