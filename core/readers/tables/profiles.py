"""A table with a row per profile, and a column per time or per replicate of a time."""

import re
from itertools import takewhile

import numpy as np

from cofire.core.readers.draft import Draft, Items
from cofire.core.readers.finish import finish
from cofire.core.readers.names import listed, role, stem
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.columns import split
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.identity import combined_key
from cofire.core.readers.tables.table import Table
from cofire.core.readers.tables.times import numbered, replicates
from cofire.core.recording import Recording


def read_profiles(table: Table) -> Recording:
    leading = leading_columns(table)
    if len(leading) > 1 and leading[0].startswith(UNNAMED) and table.is_numeric(leading[0]):
        leading = leading[1:]
    first = table.named("neuron")[:1] or leading[:1]
    alone = first if first and len(table.labels(first[0], typed=False).levels) == len(table.rows) else None
    options = table.describe(list(table.columns)[:20] + first)
    id_names = table.source.need("id_columns", "Which columns name a profile?", options, alone or leading or None)
    activity, others = split(table, [name for name in table.columns if name not in id_names], "times")
    columns = replicates(activity) or {name: [name] for name in activity}
    times = _times(table, list(columns), id_names[0])
    order = np.arange(len(columns)) if times is None else np.argsort(times)
    values = dict(zip(activity, table.numbers(activity), strict=True))
    counts = np.full((len(table.rows), max(map(len, columns.values())), len(columns)), np.nan)
    for place, names in zip(np.argsort(order), columns.values(), strict=True):
        counts[:, : len(names), place] = np.transpose([values[name] for name in names])
    if repeats := counts.shape[1] > 1:
        table.source.note(f"Columns such as {listed(next(iter(columns.values())))} are read as replicates of one time.")
    profile = combined_key(table, id_names)
    keys.check_unique(table, {"profile": profile})
    profiles = keys.describe(table, others + (id_names if len(id_names) > 1 else []), profile, None)[0]
    times = None if times is None else times[order]
    return finish(table.source, Draft(counts, profiles, Items(counts.shape[1]), times, replicates=repeats))


def _times(table: Table, names: list[str], first: str) -> np.ndarray | None:
    times = numbered(names)
    if {"#"} == set(map(stem, names)) and not role(first) and (times is None or (np.diff(times) < 0).any()):
        raise table.error(
            f"the first row ({listed(table.columns, 4)}) looks like a profile, since its numbers do not rise as "
            "times do. Add a header row with the time of each column."
        )
    if times is None:
        table.source.warn(f"The headings ({listed(names, 4)}) give no times, so they are taken as evenly spaced.")
    return times


def leading_columns(table: Table) -> list[str]:
    """The columns before the first that is headed with a number, such as `0` or `t1`."""

    def describes(name: str) -> bool:
        return name.startswith(UNNAMED) or not re.search(r"\d", name) or not table.is_numeric(name)

    leading = list(takewhile(describes, table.columns))
    return leading if len(leading) < len(table.columns) else leading[:1]
