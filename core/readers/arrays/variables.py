"""Choose among the named arrays of a file, which are not loaded until they are needed."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.draft import as_text
from cofire.core.readers.names import as_seen, leaf, listed, named, only, role, split_names
from cofire.core.readers.source import Source, unpacking


class Variable(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]
    axes: tuple[str, ...] = ()  # as the file or its convention names them
    parts: np.ndarray | None = None  # the cells of a cell array, where they differ in size

    @classmethod
    def of(cls, array: np.ndarray) -> Variable:
        return cls(array.shape, array.dtype, lambda: array)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def rank(self) -> int:
        """The number of axes longer than 1."""
        return sum(length > 1 for length in self.shape)

    @property
    def is_table(self) -> bool:
        """Whether it is a row of records with one number or text in each field."""
        fields = self.dtype.names or ()
        return self.rank == 1 and len(fields) > 1 and all(self.dtype[name].kind in "biufUS" for name in fields)

    @property
    def described(self) -> str:
        if self.is_table:
            return f"a table of {self.size:,} rows: {listed(self.dtype.names or (), 5)}"
        return ("up to " if self.parts is not None else "") + " x ".join(f"{length:,}" for length in self.shape)


def loaded(source: Source, name: str, variable: Variable) -> np.ndarray:
    limits.check_bytes(source.path, name, variable.size * variable.dtype.itemsize, limits.UNPACKED_BYTES)
    with unpacking(source.path):
        return np.asarray(variable.load())


def vector(source: Source, name: str, variable: Variable) -> np.ndarray:
    values = loaded(source, name, variable).ravel()
    if values.dtype.kind in "biufc":
        return values
    with unpacking(source.path):
        distinct, place = np.unique(as_text(values), return_inverse=True)
    return np.array([as_seen(label) for label in distinct], str)[place]


def is_vector(variable: Variable) -> bool:
    return variable.rank <= 1 and variable.size > 0 and variable.dtype.kind in "biufUS" and variable.parts is None


def choose_variable(source: Source, variables: dict[str, Variable]) -> list[str]:
    """The arrays or the table of activity; none if the file holds only loose vectors."""
    numeric = {name: v for name, v in variables.items() if v.dtype.kind in "biuf" and v.size}
    matrices = [name for name, v in numeric.items() if v.rank > 1 or v.axes or (len(v.shape) == 3 and v.size > 1)]
    tables = [name for name, v in variables.items() if v.is_table]
    loose = [name for name in named(numeric, "value", "spike") if name.rpartition(".")[0] not in tables]
    if not matrices and (loose or not tables):
        return []
    offered = sorted(matrices + tables, key=lambda name: (name in tables, -variables[name].size))
    guess = (
        only(matrices or tables)
        or only(name for name in matrices if leaf(name) == "counts")
        or only(name for name in matrices if numeric[name].axes)
        or only(name for name in matrices if role(name) != "condition")
    )
    options = {name: variables[name].described for name in offered[:500]}
    shapes = [variables[name].shape for name in matrices]
    if 1 < len(shapes) <= 4 and any(
        len({shape[:axis] + shape[axis + 1 :] for shape in shapes}) == 1 for axis in (0, 1)
    ):
        options[",".join(matrices)] = "these together, each with its own neurons"
    question = "Which array holds the activity? Several, with different neurons, can be read together."
    return split_names(source.need("variable", question, options, guess, offered[0]), offered) or []


def table_columns(source: Source, variables: dict[str, Variable], table: str | None) -> dict[str, np.ndarray]:
    """The columns of that table; else vectors that together are one, such as spike times and the neuron of each."""
    if table:
        records = loaded(source, table, variables[table])
        return {field: vector(source, field, Variable.of(records[field])) for field in records.dtype.names or ()}
    vectors = {name: v for name, v in variables.items() if is_vector(v)}
    sizes = [v.size for name, v in vectors.items() if role(name) in ("value", "spike")]
    sizes = sizes or [v.size for v in vectors.values() if v.size >= 50]
    columns = {name: vector(source, name, v) for name, v in vectors.items() if sizes and v.size == max(sizes)}
    source.used.update(columns)
    if len(columns) < 2:
        found = listed(f"{name} ({v.described or 'one value'})" for name, v in variables.items()) or "nothing"
        raise source.error(
            f"expected an array of numbers with an axis for neurons and one for trials or bins; found {found}. "
            "If this is part of a sorter's output, give the whole folder or its zip."
        )
    return columns
