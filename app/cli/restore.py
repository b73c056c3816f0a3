"""`cofire restore`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from cofire.app.cli.storage import add_data_dir, configure, reaching_database


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an archive that `cofire backup` wrote; - for standard input")
    add_data_dir(parser)


def run(args: Namespace) -> None:
    from cofire.worker.store import Store
    from cofire.worker.store.backup import restore

    with reaching_database(), nullcontext(sys.stdin.buffer) if args.file == "-" else Path(args.file).open("rb") as file:
        counts = restore(Store(configure(args)), file)
    print(f"Restored {counts}.", file=sys.stderr)
