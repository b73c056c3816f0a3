"""`cofire backup`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cofire.app.cli.storage import add_data_dir, configure, reaching_database


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the archive to write, such as lab.tar; - for standard output")
    add_data_dir(parser)


def run(args: Namespace) -> None:
    from cofire.worker.store import Store
    from cofire.worker.store.backup import back_up
    from cofire.worker.store.files import writing

    with reaching_database():
        store = Store(configure(args))
        if args.file == "-":
            counts = back_up(store, sys.stdout.buffer)
        else:
            with writing(Path(args.file)) as partial, partial.open("wb") as file:
                partial.chmod(0o600)
                counts = back_up(store, file)
    print(f"Saved {counts}.", file=sys.stderr)
