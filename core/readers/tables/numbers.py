"""Numbers as people write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ["", "na", "nan", "n/a", "#n/a", "<na>", "null", "none"]
_SPACES = "[ '’\u00a0\u202f]"
NUMBER = rf"^[-+−]?(\d+([.,]\d+|{_SPACES}\d{{3}})*[.,]?|[.,]\d+)([eE][-+]?\d+)?$"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal mark, thousands mark


def looks_numeric(text: str) -> bool:
    return bool(re.match(NUMBER, text.strip()))


def tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without surrounding spaces, null where it stands for a missing value."""
    text = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)


def marks_shown(text: pa.ChunkedArray) -> set[str]:
    """The decimal marks that some number proves. 1,234 proves neither."""
    shown = set()
    for mark, other in (("point", "comma"), ("comma", "point")):
        holding = text.filter(pc.match_substring(text, _MARKS[mark][0]))
        proves = pc.and_not(_written_with(holding, mark), _written_with(holding, other))
        if pc.any(proves).as_py():
            shown.add(mark)
    return shown


def parse(text: pa.ChunkedArray, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where missing, and the places of the cells that are not numbers."""
    decimal, thousands = _MARKS[mark]
    good = pc.fill_null(_written_with(text, mark), True)
    bare = pc.replace_substring_regex(pc.if_else(good, text, None), rf"{_SPACES}|\{thousands}", "")
    bare = pc.replace_substring(pc.replace_substring(bare, decimal, "."), "−", "-")
    return to_floats(bare), np.flatnonzero(~good.to_numpy())


def to_floats(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.cast(cells, pa.float64(), safe=False).to_numpy()


def _written_with(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    decimal, thousands = _MARKS[mark]
    whole = rf"(\d+|[1-9]\d{{0,2}}((\{thousands}|{_SPACES})\d{{3}})+)"
    return pc.match_substring_regex(text, rf"^[-+−]?({whole}(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?$")
