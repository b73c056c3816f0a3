"""Find a table's header below whatever titles were put above it."""

import re
from collections import Counter
from pathlib import Path
from statistics import median_high

import pyarrow as pa
import pyarrow.compute as pc

from cofire.core.errors import InputError
from cofire.core.readers.names import as_seen, plain, role, stem
from cofire.core.readers.tables.numbers import looks_numeric

HEAD = 200  # rows in which the header is sought
UNNAMED = "column "


def find_header(path: Path, head: list[list[str]]) -> int:
    """The place of the header among the first rows."""
    filled = {i: [cell for cell in row if cell.strip()] for i, row in enumerate(head)}
    filled = {i: cells for i, cells in filled.items() if cells}
    if not filled:
        raise InputError(f"{path.name}: the table is empty. Expected a header row and rows of values.")
    usual = median_high(map(len, filled.values()))
    wide = [i for i, cells in filled.items() if 2 * (len(cells) + _lacks_corner(head[i], usual)) > usual]
    first = next((i for i in wide if len(filled[i]) > 1 or not filled[i][0].startswith("#")), wide[0])
    # A title may be as wide as the table. The header is then the last row of words before the numbers begin.
    words = []
    for i in (i for i in wide if i >= first):
        if any(map(looks_numeric, filled[i])):
            break
        words.append(i)
    known = {i: len({role(cell) for cell in filled[i][:50]} - {None}) for i in wide[:30]}
    best = max(known, key=known.__getitem__)
    if known[best] >= 2:
        return best
    for i in wide[:30]:
        if (role(filled[i][0]) or plain(filled[i][0]) in ("id", "name")) and len(filled[i]) >= len(filled[first]):
            return i if not known.get(first) else first
    apart = [i for i in words[1:] if i - 1 not in filled or usual == 1]
    return apart[-1] if apart and len(words) < len(wide) else first


def _lacks_corner(row: list[str], usual: int) -> bool:
    return usual == 2 and len(row) == 2 and not row[0].strip()


def name_columns(path: Path, header: list[str], cells: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Columns by name, without those that have neither a name nor a value."""
    names = _replicates_apart([as_seen(name) for name in header])
    names[0] = names[0].removeprefix("#").strip()
    kept = [i for i, name in enumerate(names) if name or pc.any(pc.match_substring_regex(cells[i], r"\S")).as_py()]
    uses = Counter(names[i] or f"{UNNAMED}{i + 1}" for i in kept)
    if twice := [name for name, times in uses.items() if times > 1]:
        places = " and ".join([str(i + 1) for i, name in enumerate(names) if name == twice[0]][:2])
        raise InputError(
            f"{path.name}: columns {places} are both headed {twice[0]!r}. "
            "The table needs a header row that gives each column its own name."
        )
    return dict(zip(uses, (cells[i] for i in kept), strict=True))


def _replicates_apart(names: list[str]) -> list[str]:
    """A header that gives each time once for every replicate, with the replicates numbered."""
    repeated = {name for name, times in Counter(names).items() if name and times > 1}
    if len(repeated) < 3 or not all(re.search(r"\d", name) for name in repeated) or any(map(role, names[1:])):
        return names
    return [
        f"{name} rep {names[: place + 1].count(name)}" if place and re.search(r"\d", name) else name
        for place, name in enumerate(names)
    ]


def is_headless(header: list[str], body: list[list[str]]) -> bool:
    """Whether the first row is values like the rest: numbers, and labels of the kind that stand below them."""
    filled = max((i + 1 for i, cell in enumerate(header) if cell.strip()), default=0)
    words = [i for i in range(filled) if not (looks_numeric(header[i]) or header[i].strip().lower() in ("nan", "na"))]
    rows = [row for row in body if len(row) >= filled and row != header]
    return len(words) < max(filled, 1) and all(
        header[i].strip() and not role(header[i]) and any(stem(row[i]) == stem(header[i]) for row in rows)
        for i in words
    )


def titles(rows: list[list[str]]) -> tuple[int, ...]:
    """The numbers of those rows above the header that hold anything."""
    return tuple(number for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
