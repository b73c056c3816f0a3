"""`cofire fit`: a whole run in this process. The options are made from `Settings`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from cofire.app.cli import reading
from cofire.core.errors import InputError
from cofire.core.settings import Settings, parse_settings

if TYPE_CHECKING:
    from cofire.core.recording import Recording
    from cofire.core.result import Result


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument("--report", action="store_true", help="also write report.html and bundle.zip")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")
    parser.add_argument("--threads", type=int, metavar="N", help="how many cores to use (default: all)")
    parser.add_argument(
        "--cell",
        action="append",
        default=[],
        metavar="CONDITION:BIN",
        help="where all cells' matrices would be too large to write, one to write anyway; bins count from 1",
    )
    add_settings(parser)
    reading.add_options(parser)


def add_settings(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, field in Settings.model_fields.items():
        default = "" if field.default in (None, ()) else f" Default: {field.default}."
        text = f"{field.description}{default}".replace("%", "%%")
        group.add_argument(f"--{name.replace('_', '-')}", metavar=_metavar(field.annotation), help=text)


def run(args: Namespace) -> None:
    settings = settings_from(args)
    if args.threads is not None and args.threads < 1:
        raise InputError("--threads must be at least 1.")
    recording = reading.read_from(args)
    cells = [_cell(recording, settings, text) for text in args.cell]
    fresh = not args.out.exists()
    args.out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should not cost a whole fit
    if fresh:
        args.out.rmdir()
    result = fit_with_progress(recording, settings, args)

    from cofire.core.outputs import write_outputs

    write_outputs(result, args.out, recording.metadata, cells)
    if args.report:
        from cofire.app.exports.bundle import write_bundle
        from cofire.app.figures.study import Study
        from cofire.core.findings.evidence import evidence_cards

        cards = evidence_cards(recording, result, threads=args.threads)
        write_bundle(Study(result, recording), cards, args.out, args.file.name)
    if not args.quiet:
        _tell(result, args.out)


def settings_from(args: Namespace) -> Settings:
    values: dict[str, Any] = {}
    for name, field in Settings.model_fields.items():
        if (text := getattr(args, name)) is not None:
            is_list = any(get_origin(kind) is tuple for kind in (field.annotation, *get_args(field.annotation)))
            values[name] = [part.strip() for part in text.split(",") if part.strip()] if is_list else text
    return parse_settings(values)


def _metavar(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(map(str, get_args(annotation)))
    if get_origin(annotation) is tuple:
        return "A,B"
    simple = {int: "N", float: "X", str: "TEXT", bool: "true|false"}
    return simple.get(annotation) or "|".join(filter(None, map(_metavar, get_args(annotation))))


def _cell(recording: Recording, settings: Settings, text: str) -> tuple[int, int]:
    condition, _, number = text.rpartition(":")
    names, bins = [str(name) for name in recording.conditions.tolist()], recording.counts.shape[2]
    if condition not in names or not number.isdecimal() or not 1 <= int(number) <= bins:
        raise InputError(f"--cell {text}: expected one of the conditions {', '.join(names)}, a colon, and 1 to {bins}.")
    return names.index(condition) * (settings.scope != "bin"), (int(number) - 1) * (settings.scope != "condition")


def fit_with_progress(recording: Recording, settings: Settings, args: Namespace) -> Result:
    from tqdm import tqdm

    from cofire.core.local import fit
    from cofire.worker.compiling import COMPILING, Compilation

    untold = [] if args.quiet else [COMPILING]
    Compilation(lambda: tqdm.write(untold.pop(), file=sys.stderr) if untold else None)
    form = "Sampling {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1, bar_format=form, leave=False, disable=args.quiet or None) as bar:

        def progress(done: int, planned: int) -> None:
            bar.total = planned
            bar.update(done - bar.n)

        return fit(recording, settings, progress=progress, threads=args.threads)


def _tell(result: Result, folder: Path) -> None:
    clusters, alone = max(int(result.cluster.max()), 0), int((result.cluster == 0).sum())
    print(f"Neurons: {len(result.neuron)}. Clusters: {clusters}. Alone: {alone}. Excluded: {len(result.excluded)}.")
    for neuron, why in list(result.excluded.items())[:10]:
        print(f"  {neuron} is excluded: {why}")
    print(*result.notes, result.verdict.message, f"The results are in {folder}", sep="\n")
