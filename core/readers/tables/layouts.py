"""Tell what a table's rows hold, and hand it to the reader of that layout."""

import re

from cofire.core.readers.arrays.activity import read_variables
from cofire.core.readers.arrays.variables import Variable
from cofire.core.readers.names import named, plain, role
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.table import read_spike_table
from cofire.core.readers.tables import long, wide
from cofire.core.readers.tables.header import UNNAMED
from cofire.core.readers.tables.load import load_table
from cofire.core.readers.tables.table import Table
from cofire.core.recording import Recording

LAYOUTS = {
    "long": "a row per neuron, trial and bin",
    "neuron-columns": "a column per neuron; a row per trial, or per trial and bin",
    "bin-columns": "a column per bin; a row per neuron and trial",
    "trial-columns": "a column per trial; a row per neuron",
    "profiles": "a column per time; a row per profile",
    "spikes": "a row per spike",
    "matrix": "only numbers, without IDs",
}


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
    layout = table.source.need("layout", question, LAYOUTS, _guess(table), "matrix" if headless else None)
    if layout == "matrix":
        return read_variables(table.source, {"the table": Variable.of(table.numbers(names).T)})
    return {
        "long": long.read_long,
        "neuron-columns": wide.read_neuron_columns,
        "bin-columns": wide.read_bin_columns,
        "trial-columns": wide.read_trial_columns,
        "profiles": wide.read_profiles,
        "spikes": read_spike_table,
    }[layout](table)


def _guess(table: Table) -> str | None:
    names = [name for name in table.columns if not name.startswith(UNNAMED)]
    has = {role(name) for name in names}
    rest = [name for name in names if role(name) is None and table.is_numeric(name)]
    stems = {re.sub(r"\d+(e\d+)?", "", plain(name)) for name in rest if re.search(r"\d", name)}
    timed = bool(stems) and stems <= {"", "t", "b", "x", "bin", "time", "ms", "s", "min", "h", "tms", "binms"}
    if "value" in has and not (stems and "neuron" not in has):
        # A column headed "spikes" may count them or time them.
        spikes = [cell for name in names if plain(name) == "spikes" for cell in table.sample(name)]
        return "long" if "bin" in has or all(cell.removesuffix(".0").isdecimal() for cell in spikes) else None
    if "spike" in has and ("neuron" in has or not stems):
        return "spikes"
    if "neuron" in has and stems and "bin" not in has:
        if all(role(stem) == "trial" for stem in stems):
            return "trial-columns"
        return "bin-columns" if "trial" in has else "profiles" if _distinct_rows(table) else None
    if "neuron" in has:
        if "bin" in has and not rest:
            return "spikes" if not any("bin" in plain(name) for name in named(names, "bin")) else None
        return "long" if "trial" in has and len(rest) == 1 and "bin" in plain("".join(named(names, "bin"))) else None
    if has & {"trial", "bin"} or (stems and all(role(stem) == "neuron" or stem == "n" for stem in stems)):
        repeats = "bin" in has and len(rest) <= 2 and not stems
        return "neuron-columns" if rest and not repeats and ("bin" in has or stems <= {""} or not timed) else None
    first = next(iter(table.columns))
    identified = "electrode" in has or not (table.is_numeric(first) or role(first) == "condition")
    trials = any(plain(cell).startswith("trial") for cell in table.sample(first, 5))
    return "profiles" if timed and identified and not trials and _distinct_rows(table) else None


def _distinct_rows(table: Table) -> bool:
    """Whether the columns before the values tell most rows apart. If not, the rows may be trials."""
    leading = [table.columns[name].slice(0, 2000).to_pylist() for name in wide.leading_columns(table)]
    return bool(leading) and 3 * len(set(zip(*leading, strict=True))) > 2 * len(leading[0])
