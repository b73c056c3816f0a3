"""Which columns of a wide table hold the activity, and which only describe its rows."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import SUMMARIES, listed, names_a_neuron, names_an_event, plain, role, stem
from cofire.core.readers.source import Source
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.numbers import looks_numeric
from cofire.core.readers.tables.table import Table
from cofire.core.readers.tables.times import seconds_in

_NEVER_ACTIVITY = {"rt", "reactiontime", "binseconds", "block", "session", "target", "angle", "orientation", "index"}
_SMALL_SERIES = 4  # columns, beside a longer series


def split(
    table: Table, names: list[str], what: str, suspect: Callable[[str], bool] = lambda name: False
) -> tuple[list[str], list[str]]:
    """The columns of activity, and the others. A column of numbers that stands out is asked about."""
    source = table.source
    source.settle()
    named_alike = len(names) > 1 and all(name.startswith(UNNAMED) for name in names)
    stems = Counter(map(stem, names))
    certain = [
        name
        for name in names
        if (role(name) not in (None, "value") and stems[stem(name)] == 1)
        or plain(name) in _NEVER_ACTIVITY | SUMMARIES
        or source.mentions("condition", name)
        or (name == f"{UNNAMED}1" and not named_alike)
        or (stems[stem(name)] <= 2 and not table.is_numeric(name) and not _partly_numbers(table, name))
    ]
    rest = [name for name in names if name not in set(certain)]
    odd = _outside_the_series(table, rest, what)
    if odd == rest:  # the names follow no pattern, so only the values can stand out
        odd = [name for name in rest if _has_fractions(table, name)]
        odd = (odd if 2 * len(odd) < len(rest) else []) or list(filter(suspect, rest))
        odd += [name for name in rest if not table.is_numeric(name) and name not in odd]
    others = choose_others(source, names, certain, odd, what)
    if len(others) == len(names):
        raise table.error(f"no column of numbers is left to be the {what}. Check the layout.")
    return [name for name in names if name not in set(others)], others


def choose_others(source: Source, names: list[str], certain: list[str], odd: list[str], what: str) -> list[str]:
    """Those of the names that are not activity: the `certain` ones, and what the user says if any is `odd`."""
    recorded = source.recorded.pop("other_columns", [])
    certain = [name for name in names if name in {*certain, *recorded}]
    odd = [name for name in odd if name not in recorded]
    likely = [NONE] if len(certain) + len(odd) == len(names) else odd
    options = dict.fromkeys([*odd, NONE] if likely != [NONE] else [NONE], "") | dict.fromkeys(certain + names, "")
    options[NONE] = f"all columns of numbers are {what}"
    question = f"Which columns, if any, are not {what}? In doubt: {listed(odd)}."
    answer = source.need("other_columns", question, options, None if odd else certain or [NONE], likely)
    return [name for name in names if name in {*answer, *certain}]


def _outside_the_series(table: Table, names: list[str], what: str) -> list[str]:
    """The names that are not of the longest numbered series, nor of another that may well be activity too."""
    series: dict[str, list[str]] = {}
    for name in names:
        series.setdefault(stem(name), []).append(name)
    main = max(
        series.values(), key=lambda members: (len(members) > 1, names_a_neuron(members[0]), len(members)), default=[]
    )
    if len(main) < 2:
        return names

    def belongs(members: list[str]) -> bool:
        if members is main:
            return True
        if "#" not in stem(members[0]):
            return False
        if what != "neurons":
            return all(map(seconds_in, members + main[-1:]))
        if names_a_neuron(members[0]):
            return len(members) > 1 or names_a_neuron(main[0])
        alike = _has_fractions(table, members[0]) == _has_fractions(table, main[0])
        plausible = not names_a_neuron(main[0]) and not names_an_event(members[0])
        return len(members) > _SMALL_SERIES and alike and plausible and _size(table, members) < 10 * _size(table, main)

    outside = {name for members in series.values() if not belongs(members) for name in members}
    return [name for name in names if name in outside]


def _has_fractions(table: Table, name: str) -> bool:
    return any(re.search(r"[.,]\d*[1-9]", cell) for cell in table.sample(name, 50))


def _partly_numbers(table: Table, name: str) -> bool:
    """Whether it holds many different numbers among its words, as a neuron does that was found late."""
    codes, levels = table.labels(name, typed=False)
    numeric = np.array([looks_numeric(level) for level in levels])
    return bool(numeric.sum() > max(2, (~numeric).sum()) and numeric[codes].mean() > 0.05)


def _size(table: Table, names: list[str]) -> float:
    return float(np.nan_to_num(np.abs(table.numbers(names))).mean())
