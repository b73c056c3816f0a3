"""Tables with a column per neuron, per bin or per trial, and tables of profiles."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import takewhile

import numpy as np

from cofire.core.readers import limits
from cofire.core.readers.draft import Draft, Items
from cofire.core.readers.finish import finish
from cofire.core.readers.mapping import NONE
from cofire.core.readers.names import SUMMARIES, listed, plain, role
from cofire.core.readers.tables import keys
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.keys import Key
from cofire.core.readers.tables.long import spread, unused
from cofire.core.readers.tables.table import Table
from cofire.core.recording import Recording

_NEVER_ACTIVITY = {"rt", "reactiontime", "binseconds", "block", "session", "target", "angle", "orientation", "index"}


def read_neuron_columns(table: Table) -> Recording:
    names = list(table.columns)
    trial_name = keys.choose_column(table, "trial", names, optional=True, sure=True)
    numbered = trial_name is None or len(table.labels(trial_name).levels) > 0.9 * len(table.rows)
    plainly = not any(role(name) is None and not re.search(r"\d", name) for name in names)
    bin_name = keys.choose_column(table, "bin", names, optional=True, sure=numbered or plainly)

    def of_trials(name: str) -> bool:
        """Whether it may describe the trials: it changes between them, and never within one."""
        trial, labels = keys.in_order(table, trial_name), table.labels(name)
        return len(labels.levels) > 1 and (not bin_name or keys.per_item(labels, trial) is not None)

    activity, others = _split(table, unused(table, [trial_name, bin_name]), "neurons", of_trials)
    bins = keys.in_order(table, bin_name)
    trial = keys.trial_key(table, trial_name, others, bins.codes) if trial_name or bin_name else _row_each(table)
    limits.check_shape(table.path, len(activity), len(trial.ids), len(bins.ids))
    counts = spread(table, table.numbers(activity), {"trial": trial, "bin": bins})
    trials = keys.describe(table, others, None, trial)[1]
    return finish(table.source, Draft(counts, Items(len(activity), np.array(activity)), trials, keys.bin_times(bins)))


def read_bin_columns(table: Table) -> Recording:
    neuron_name, trial_name = (keys.choose_column(table, field, list(table.columns)) for field in ("neuron", "trial"))
    activity, others = _split(table, unused(table, [neuron_name, trial_name]), "bins")
    assert neuron_name
    activity, times = _by_number(activity)
    neuron = Key(*table.keys(neuron_name, typed=False))
    trial = keys.trial_key(table, trial_name, others, neuron.codes)
    limits.check_shape(table.path, len(neuron.ids), len(trial.ids), len(activity))
    counts = spread(table, table.numbers(activity), {"neuron": neuron, "trial": trial}).transpose(1, 2, 0)
    return finish(table.source, Draft(counts, *keys.describe(table, others, neuron, trial), times))


def read_trial_columns(table: Table) -> Recording:
    neuron_name = keys.choose_column(table, "neuron", list(table.columns))
    activity, others = _split(table, unused(table, [neuron_name]), "trials")
    assert neuron_name
    activity, _ = _by_number(activity)
    neuron = Key(*table.keys(neuron_name, typed=False))
    counts = spread(table, table.numbers(activity), {"neuron": neuron}).T[:, :, None]
    return finish(table.source, Draft(counts, keys.describe(table, others, neuron, None)[0], Items(len(activity))))


def read_profiles(table: Table) -> Recording:
    leading = leading_columns(table)
    if len(leading) > 1 and leading[0].startswith(UNNAMED) and table.is_numeric(leading[0]):
        leading = leading[1:]
    alone = leading[:1] if leading and len(table.labels(leading[0], typed=False).levels) == len(table.rows) else None
    options = table.describe(list(table.columns)[:20])
    id_names = table.source.need("id_columns", "Which columns name a profile?", options, alone or leading or None)
    activity, others = _split(table, [name for name in table.columns if name not in id_names], "times")
    times = keys.numbered(activity)
    if all(map(_is_number, activity)) and not role(id_names[0]) and (times is None or (np.diff(times) < 0).any()):
        raise table.error(
            f"the first row ({listed(table.columns, 4)}) looks like a profile, since its numbers do not rise as "
            "times do. Add a header row with the time of each column."
        )
    activity, times = _by_number(activity)
    parts = [table.keys(name, typed=False) for name in id_names]
    ids = np.array(["/".join(row) for row in zip(*(part.levels[part.codes] for part in parts), strict=True)])
    distinct, codes = np.unique(ids, return_inverse=True)
    keys.check_unique(table, {"profile": Key(codes, distinct)})
    described = others + (id_names if len(id_names) > 1 else [])
    profiles = keys.describe(table, described, Key(np.arange(len(ids)), ids), None)[0]
    return finish(table.source, Draft(table.numbers(activity).T[:, None], profiles, Items(1), times))


def leading_columns(table: Table) -> list[str]:
    """The columns before the first that is headed with a number, such as `0` or `t1`."""

    def describes(name: str) -> bool:
        return name.startswith(UNNAMED) or not re.search(r"\d", name) or not table.is_numeric(name)

    leading = list(takewhile(describes, table.columns))
    return leading if len(leading) < len(table.columns) else leading[:1]


def _split(
    table: Table, names: list[str], what: str, suspect: Callable[[str], bool] = lambda name: False
) -> tuple[list[str], list[str]]:
    """The columns of activity, and the others. A column of numbers that stands out is asked about."""
    table.source.settle()
    named_alike = len(names) > 1 and all(name.startswith(UNNAMED) for name in names)
    certain = {*_NEVER_ACTIVITY, *SUMMARIES, plain(table.source.mapping.condition or "")}
    stems = Counter(map(_stem, names))
    others = [
        name
        for name in names
        if (role(name) not in (None, "value") and stems[_stem(name)] == 1)
        or plain(name) in certain
        or (name == f"{UNNAMED}1" and not named_alike)
        or (not table.is_numeric(name) and not (_stem(name) != name and stems[_stem(name)] > 2))
    ]
    rest = [name for name in names if name not in set(others)]
    odd = [name for name in rest if stems[_stem(name)] == 1]
    if len(odd) == len(rest):  # the names follow no pattern, so only the values can stand out
        odd = [name for name in rest if any(re.search(r"[.,]\d*[1-9]", cell) for cell in table.sample(name, 50))]
        odd = (odd if 2 * len(odd) < len(rest) else []) or list(filter(suspect, rest))
    options = {NONE: f"all columns of numbers are {what}"} | dict.fromkeys(others + odd + rest, "")
    question = f"Which columns, if any, are not {what}? In doubt: {listed(odd)}."
    answer = table.source.need(
        "other_columns", question, options, None if odd else others or [NONE], others + odd if odd != rest else [NONE]
    )
    others = [name for name in names if name in {*answer, *others}]
    if len(others) == len(names):
        raise table.error(f"no column of numbers is left to be the {what}. Check the layout.")
    return [name for name in names if name not in set(others)], others


def _stem(name: str) -> str:
    """What comes before the first number."""
    return re.split(r"[-−]?\d", name, maxsplit=1)[0].casefold() + "#" if re.search(r"\d", name) else name


def _is_number(name: str) -> bool:
    return _stem(name) == "#"


def _by_number(names: list[str]) -> tuple[list[str], np.ndarray | None]:
    times = keys.numbered(names)
    return (names, None) if times is None else ([names[i] for i in np.argsort(times)], np.sort(times))


def _row_each(table: Table) -> Key:
    return Key(np.arange(len(table.rows)), np.arange(1, len(table.rows) + 1))
