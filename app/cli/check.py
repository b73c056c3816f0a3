"""`cofire check`: one of the further checks on a file. Those that need a fit make it first, as `cofire fit` would."""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import get_origin

from cofire.app.cli import reading
from cofire.app.cli.settings import add_settings, settings_from
from cofire.app.cli.working import add_threads, progress_bar, sample, threads_from
from cofire.core.checks.catalogue import CHECKS, Subject, parse_check

PREFIX = "check_"  # keeps a check's own options apart from the settings


def add_options(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="check", metavar="CHECK", required=True)
    for name, check in CHECKS.items():
        kind = kinds.add_parser(name, help=check.__doc__, description=check.__doc__)
        kind.add_argument("--out", type=Path, metavar="DIR", help="a folder for the tables and for finding.json")
        add_threads(kind)
        add_settings(kind)
        reading.add_options(kind)
        for option, field in check.model_fields.items():
            listed = get_origin(field.annotation) is list
            kind.add_argument(
                f"--{option}",
                dest=PREFIX + option,
                type=(lambda text: [part.strip() for part in text.split(",")]) if listed else str,
                metavar="A,B" if listed else "N",
                help=field.description,
            )


def run(args: Namespace) -> None:
    given = {name: getattr(args, PREFIX + name) for name in CHECKS[args.check].model_fields}
    check = parse_check(args.check, {name: value for name, value in given.items() if value is not None})
    settings, threads = settings_from(args), threads_from(args)
    recording = reading.read_from(args)
    with progress_bar() as progress:
        result = partial(sample, recording, settings, progress, threads)
        finding = check.run(Subject(recording, settings, result, progress, threads))
    print(finding.summary)
    for name in ("comparison", "clusters", "terms", "scores"):
        if name in finding.tables:
            _show(finding.tables[name])
    if args.out:
        finding.write(args.out)
        (args.out / "finding.json").write_text(json.dumps(finding._asdict(), ensure_ascii=False) + "\n", "utf-8")
        print(f"The tables are in {args.out}")


def _show(table: dict[str, list[object]]) -> None:
    columns = [
        [
            name,
            *(f"{value:.3g}" if isinstance(value, float) else "" if value is None else str(value) for value in cells),
        ]
        for name, cells in table.items()
    ]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        print("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())
