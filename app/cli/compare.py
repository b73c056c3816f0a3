"""`cofire compare`: a fit beside another fit of the same recording, or beside a reference clustering."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from cofire.core.errors import InputError

if TYPE_CHECKING:
    from cofire.core.compare import Clustering


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("first", type=Path, help="a folder that cofire fit wrote")
    parser.add_argument(
        "second",
        type=Path,
        help="another such folder; a table of neurons and their groups; or an NPZ with neuron, cluster and, "
        "for Stein's loss, correlation",
    )
    parser.add_argument("--column", help="the table's column of groups, if it has several")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: Namespace) -> None:
    from cofire.core.census import cluster_verdicts
    from cofire.core.compare import compare

    first = _arrays(args.first)
    is_table = args.second.is_file() and args.second.suffix.lower() != ".npz"
    second = _table(args.second, first, args.column) if is_table else _arrays(args.second)
    found = compare(first, second)
    ours, theirs = cluster_verdicts(first.cluster_distinct), cluster_verdicts(second.cluster_distinct)
    moved = [
        {"neuron": neuron, "first": left or "Alone", "second": second.names[right]}
        | {"first_verdict": ours.get(left), "second_verdict": theirs.get(right)}
        for neuron, left, right in zip(*(part[found.moved].tolist() for part in found[:3]), strict=True)
    ]
    scores = {name: getattr(found, name) for name in ("adjusted_rand", "error_rate", "stein_loss")}
    unsure = found.neuron[found.first_unsure | found.second_unsure].tolist()
    if args.json:
        rest = {"moved": moved, "unsure": unsure, "first_verdicts": ours, "second_verdicts": theirs}
        print(json.dumps({"neurons": len(found.neuron)} | scores | rest, indent=2))
        return
    for path, side in ((args.first, first), (args.second, second)):
        if (distinct := side.cluster_distinct) is not None:
            print(f"{path}: distinct groups: {distinct.sum()}; stretches of a gradient: {(~distinct).sum()}")
    print(f"Neurons that both place: {len(found.neuron)}")
    for title, value in zip(("Adjusted Rand index", "Error rate", "Stein's loss"), scores.values(), strict=True):
        if value is not None:
            print(f"{title}: {value:.3f}")
    print(f"Neurons that moved: {len(moved)}")
    for one in moved:
        print(f"  {one['neuron']}: {_place(one, 'first')} -> {_place(one, 'second')}")
    if unsure:
        print(f"Unsure on either side, and so not counted as moved: {', '.join(unsure)}")


def _place(moved: dict[str, Any], side: str) -> str:
    verdict = moved[f"{side}_verdict"]
    return f"{moved[side]} ({verdict})" if verdict else str(moved[side])


def _arrays(path: Path) -> Clustering:
    import numpy as np

    from cofire.core.compare import reference

    path = path / "result.npz" if path.is_dir() else path
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            neuron, cluster = stored["neuron"], stored["cluster"]
            membership, correlation = stored.get("membership"), stored.get("correlation")
            distinct = stored["cluster_distinct"].astype(bool) if "cluster_distinct" in stored else None
        if correlation is not None and correlation.shape != (len(neuron),) * 2:
            raise ValueError
    except BadZipFile, KeyError, ValueError:
        raise InputError(
            f"{path} is not a result. Expected the folder of a fit, or an NPZ with neuron, cluster and perhaps a "
            "neuron x neuron correlation."
        ) from None
    return reference(neuron, cluster, correlation)._replace(membership=membership, cluster_distinct=distinct)


def _table(path: Path, first: Clustering, column: str | None) -> Clustering:
    from cofire.core.compare import reference
    from cofire.core.readers.draft import Items
    from cofire.core.readers.join import join
    from cofire.core.readers.mapping import Mapping
    from cofire.core.readers.source import Source

    source = Source(path, Mapping(), metadata=path)
    columns = join(source, path, Items(len(first.neuron), first.neuron), "neuron").columns
    wanted = [name for name in columns if name.lower() == (column or "cluster").lower()]
    if not wanted and (column or len(columns) != 1):
        raise InputError(f"{path.name}: name the column of groups with --column. It has: {', '.join(columns)}.")
    return reference(first.neuron, columns[(wanted or list(columns))[0]])
