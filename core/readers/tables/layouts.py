"""Tell what a table's rows hold, and hand it to the reader of that layout."""

import re
from collections import Counter

import numpy as np

from cofire.core.readers.arrays.activity import read_variables
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.names import counted, names_a_neuron, plain, role
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.lists import is_train
from cofire.core.readers.spikes.table import read_spike_columns, read_spike_table, spike_times_column
from cofire.core.readers.tables import long, profiles, wide
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.load import load_table
from cofire.core.readers.tables.table import Table
from cofire.core.readers.tables.times import even_width, replicates, seconds_in
from cofire.core.readers.values import CONTINUOUS
from cofire.core.recording import Recording

LAYOUTS = {
    "long": "a row per neuron, trial and bin",
    "neuron-columns": "a column per neuron; a row per trial, or per trial and bin",
    "bin-columns": "a column per bin; a row per neuron and trial",
    "trial-columns": "a column per trial; a row per neuron",
    "profiles": "a column per time; a row per profile",
    "spikes": "a row per spike",
    "spike-columns": "a column of spike times per neuron",
    "matrix": "only numbers, without IDs",
}
_TIME_STEMS = {"", "t", "b", "x", "bin", "time", "ms", "s", "min", "h", "tms", "binms", "timems", "ct", "zt", "tp"}


def read(source: Source) -> Recording:
    source.progress(0.05, "Reading the table")
    table = load_table(source, source.path)
    source.progress(0.5, "Arranging the values")
    return read_table(table)


def read_table(table: Table) -> Recording:
    names = list(table.columns)
    if len(names) < 2 or not any(map(table.is_numeric, names)):
        found = "only one column" if len(names) < 2 else "no column of numbers"
        raise table.error(
            f"found {found} (the header is {' | '.join(names)[:80]!r}). Expected columns such as neuron, trial, "
            "direction, bin and count, separated by commas, semicolons or tabs."
        )
    headless = all(name.startswith(UNNAMED) for name in names)
    question = "The table has no header row. " * headless + "What does each row of the table hold?"
    guess = _guess(table) or _from_values(table)
    if guess and table.source.recorded.get("layout", guess) != guess:
        question = f"The saved mapping was made for the layout {table.source.recorded.pop('layout')}. {question}"
        guess, suggestion = None, guess
    else:
        suggestion = "matrix" if headless else None
    layout = table.source.need("layout", question, LAYOUTS, guess, suggestion)
    if layout == "matrix":
        return read_variables(table.source, {"the table": Variable.of(table.numbers(names).T)})
    return {
        "long": long.read_long,
        "neuron-columns": wide.read_neuron_columns,
        "bin-columns": wide.read_bin_columns,
        "trial-columns": wide.read_trial_columns,
        "profiles": profiles.read_profiles,
        "spikes": read_spike_table,
        "spike-columns": read_spike_columns,
    }[layout](table)


def _guess(table: Table) -> str | None:
    names = [name for name in table.columns if not name.startswith(UNNAMED)]
    has = {table.role(name) for name in names}
    rest = [name for name in names if role(name) is None and table.is_numeric(name)]
    series = [name for name in rest if re.search(r"\d", name)]
    stems = {re.sub(r"\d+(e\d+)?", "", plain(name)) for name in series}
    timed = bool(series) and (
        stems <= _TIME_STEMS or all(map(seconds_in, series[1:] or series)) or bool(replicates(series))
    )
    if not has & {"trial", "neuron"} and _are_trains(table):
        return "spike-columns"
    if "neuron" in has and has & {"value", "spike", "bin"} and _has_axis(series):
        return "long" if {"value", "bin"} <= has and _repeats(table) else None
    if "value" in has and not (stems and "neuron" not in has):
        # A column headed "spikes" may count them or time them.
        spikes = [cell for name in names if plain(name) == "spikes" for cell in table.sample(name)]
        counts = "bin" in has or all(cell.removesuffix(".0").isdecimal() for cell in spikes)
        return "long" if counts and ("trial" in has or _repeats(table)) else None
    if "spike" in has and ("neuron" in has or not stems):
        return "spikes"
    if "neuron" in has and stems and "bin" not in has:
        if not timed and all(role(stem) == "trial" for stem in stems):
            return "trial-columns"
        if "trial" in has:
            return "bin-columns"
        return "profiles" if _distinct_rows(table) else "bin-columns" if timed and "condition" in has else None
    if "neuron" in has:
        binned = "bin" in plain("".join(table.named("bin")))
        if "bin" in has and not rest:
            return None if binned else "spikes"
        return "long" if "trial" in has and len(rest) == 1 and binned else None
    if has & {"trial", "bin"} or 2 * sum(map(names_a_neuron, series)) > len(series):
        repeats = "bin" in has and len(rest) <= 2 and not stems
        return "neuron-columns" if rest and not repeats and ("bin" in has or stems <= {""} or not timed) else None
    first = next(iter(table.columns))
    identified = "electrode" in has or not (table.is_numeric(first) or role(first) == "condition")
    trials = any(plain(cell).startswith("trial") for cell in table.sample(first, 5))
    return "profiles" if timed and identified and not trials and _distinct_rows(table) else None


def _has_axis(series: list[str]) -> bool:
    """Whether some of these columns are numbered bins, times or trials."""
    stems = Counter(re.sub(r"\d+", "", plain(name)) for name in series)
    return any(uses > 1 and (stem in _TIME_STEMS or role(stem) == "trial") for stem, uses in stems.items())


def _repeats(table: Table) -> bool:
    """Whether the neurons share their times, as they share bins and do not share spikes."""
    times = table.named("bin", "spike")
    return not times or any(len(table.labels(name).levels) <= 0.7 * len(table.rows) for name in times)


def _from_values(table: Table) -> str | None:
    """Where the names do not tell: rows of spikes show in the values, and so does a continuous recording."""
    if spike_times_column(table):
        return "spikes"
    first = next(iter(table.columns))
    if "layout" not in table.source.given and len(table.rows) > 200:
        times = [float(cell) for cell in table.sample(first) if re.fullmatch(r"\d+\.?\d*", cell)]
        if len(times) > 190 and 0 < (even_width(np.array(times)) or 0) < 1:
            raise table.error(f"its {counted(len(table.rows), 'row')} are evenly spaced moments in time. {CONTINUOUS}")
    return None


def _are_trains(table: Table) -> bool:
    """Whether most columns hold rising times."""
    names = list(table.columns)[:12]
    heads = [table.parse(table.columns[name][:60])[0] for name in names]
    return 2 * sum(len(head) >= 8 and is_train(head) for head in heads) > max(len(names), 2)


def _distinct_rows(table: Table) -> bool:
    """Whether the columns before the values tell most rows apart. If not, the rows may be trials."""
    leading = [
        table.columns[name].slice(0, 2000).to_pylist()
        for name in {*profiles.leading_columns(table), *table.named("neuron")}
    ]
    return bool(leading) and 3 * len(set(zip(*leading, strict=True))) > 2 * len(leading[0])
