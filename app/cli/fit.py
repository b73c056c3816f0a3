"""`cofire fit`: a whole run in this process."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cofire.app.cli import reading
from cofire.app.cli.settings import add_settings, settings_from
from cofire.app.cli.working import add_threads, progress_bar, sample, threads_from
from cofire.core.errors import InputError
from cofire.core.settings import Settings

if TYPE_CHECKING:
    from cofire.core.recording import Recording
    from cofire.core.result import Result


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument("--report", action="store_true", help="also write report.html and bundle.zip")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no summary")
    add_threads(parser)
    parser.add_argument(
        "--cell",
        action="append",
        default=[],
        metavar="CONDITION:BIN",
        help="where all cells' matrices would be too large to write, one to write anyway; bins count from 1",
    )
    add_settings(parser)
    reading.add_options(parser)


def run(args: Namespace) -> None:
    settings, threads = settings_from(args), threads_from(args)
    recording = reading.read_from(args)
    cells = [_cell(recording, settings, text) for text in args.cell]
    fresh = not args.out.exists()
    args.out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should not cost a whole fit
    if fresh:
        args.out.rmdir()

    from cofire.core.outputs import write_outputs

    with progress_bar(args.quiet) as progress:
        result = sample(recording, settings, progress, threads)
        write_outputs(result, args.out, recording.metadata, cells)
        if args.report:
            from cofire.app.exports.bundle import write_bundle
            from cofire.app.figures.study import Study
            from cofire.core.findings.evidence import evidence_cards

            evidence = partial(evidence_cards, recording, result, progress, threads)
            write_bundle(Study(result, recording), evidence, args.out, args.file.name, progress=progress)
    if not args.quiet:
        _tell(result, "profile" if recording.is_profiles else "neuron", args.out)


def _cell(recording: Recording, settings: Settings, text: str) -> tuple[int, int]:
    condition, _, number = text.rpartition(":")
    names, bins = [str(name) for name in recording.conditions.tolist()], recording.counts.shape[2]
    if condition not in names or not number.isdecimal() or not 1 <= int(number) <= bins:
        raise InputError(f"--cell {text}: expected one of the conditions {', '.join(names)}, a colon, and 1 to {bins}.")
    return names.index(condition) * (settings.scope != "bin"), (int(number) - 1) * (settings.scope != "condition")


def _tell(result: Result, noun: str, folder: Path) -> None:
    from cofire.app.overview import finding

    print(*finding(result, noun), sep="\n")
    for neuron, why in list(result.excluded.items())[:10]:
        print(f"  {neuron} is excluded: {why}")
    print(*result.notes, result.verdict.message, f"The results are in {folder}", sep="\n")
