"""The columns that name a neuron. There are several where the numbering starts again on each channel or probe."""

from collections.abc import Sequence

import numpy as np

from cofire.core.readers.draft import joined
from cofire.core.readers.names import SITES, listed, named, only, plain, role, split_names
from cofire.core.readers.tables.keys import Key, per_item
from cofire.core.readers.tables.table import Labels, Table

QUESTION = "Which column names the neuron, or which columns together?"


def choose_neuron(
    table: Table, guess: str | None = None, suggestion: str | None = None, within: Sequence[str] = ()
) -> list[str]:
    """The columns, or none while the question is open.

    The guess and suggestion serve a table whose names do not tell. `within` are the columns that tell one neuron's
    rows apart, in a table of counts.
    """
    source, names = table.source, list(table.columns)
    likely = named(names, "neuron")
    sites = [name for site in SITES for name in named(names, site)]
    unit = only(likely) or only(name for name in likely if plain(name) == "neuron")
    if likely or sites:
        guess, suggestion = unit, (likely or sites)[0]
    mentioned = [name for name in names if source.mentions("neuron", name)]
    parts, question = mentioned or ([unit] if unit else []), QUESTION
    if parts and (outer := _outer(table, parts, sites)) and not (within and _one_row_each(table, [*parts, *within])):
        suggestion = ",".join([*outer, *parts])
        cause = f"The same {parts[-1]!r} occurs with several values of {listed(map(repr, outer))}."
        if "neuron" in source.given:
            source.warn(f"{cause} If those are different neurons, choose {suggestion} as the neuron IDs.")
        source.forget("neuron")
        guess, question = suggestion if _starts_again(table, outer, parts) else None, f"{cause} {QUESTION}"
    options = table.describe(names[:60] + likely + sites + mentioned)
    answer = source.choose("neuron", question, options, guess, suggestion)
    return (split_names(answer, options) or []) if answer else []


def doubt_neuron(table: Table, chosen: list[str], column: str, cause: str) -> None:
    """Ask whether this column is part of the neurons' names too, unless the user has named them."""
    source = table.source
    if "neuron" not in source.given:
        source.recorded.pop("neuron", None)
        options = table.describe([*chosen, column, *list(table.columns)[:60]])
        source.need("neuron", f"{cause} {QUESTION}", options, None, ",".join([column, *chosen]))


def combined_key(table: Table, names: list[str]) -> Key:
    """Each row's neuron, in order of first appearance, with IDs such as `4/1`."""
    parts = [table.keys(name, typed=False) for name in names]
    if len(parts) == 1:
        return Key(*parts[0])
    shape = [len(part.levels) for part in parts]
    codes, flat = Labels.of(np.ravel_multi_index([part.codes for part in parts], shape))
    places = np.unravel_index(flat, shape)
    return Key(codes, joined([part.levels[place] for part, place in zip(parts, places, strict=True)], "/"))


def _outer(table: Table, parts: list[str], sites: list[str]) -> list[str]:
    """The fewest of the sites, widest first, that leave each neuron with one value of every site."""
    outer: list[str] = []
    for site in (site for site in sites if site not in parts):
        labels = table.labels(site, typed=False)
        if not labels.blank.any() and per_item(labels, combined_key(table, [*outer, *parts])) is None:
            outer.append(site)
    return outer


def _starts_again(table: Table, outer: list[str], parts: list[str]) -> bool:
    """Whether some unit's name is used on most sites. A unit whose spikes peak on a few channels is not."""
    site, both = combined_key(table, outer), combined_key(table, [*outer, *parts])
    unit = np.zeros(len(both.ids), int)
    unit[both.codes] = combined_key(table, parts).codes
    uses = np.bincount(unit)
    # A channel has few units, or at least few channels have many.
    crowded = role(outer[-1]) == "electrode" and len(uses) > 4 and 2 * uses.min() > uses.max()
    return 2 * int(uses.max()) > len(site.ids) and not crowded


def _one_row_each(table: Table, names: list[str]) -> bool:
    return len(np.unique([table.labels(name, typed=False).codes for name in names], axis=1).T) == len(table.rows)
