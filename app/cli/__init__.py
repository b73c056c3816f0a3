"""The `cofire` command. Only the module of the command that was named is imported, so that help is instant."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cofire.core.errors import InputError

COMMANDS = {  # name -> module in this package with `add_options(parser)` and `run(args)`, and what it does
    "serve": ("serve", "Start the dashboard."),
    "fit": ("fit", "Fit a model to a file on all cores, and write the results to a folder."),
    "check": ("check", "Test tuning, higher-order interactions, or how well models predict."),
    "inspect": ("inspect", "Show how a file is read, and audit it."),
    "compare": ("compare", "Set a fit beside another fit, or beside a reference clustering."),
    "worker": ("worker", "Do the work of a lab server."),
    "admin": ("admin", "Manage accounts."),
    "backup": ("backup", "Save everything that the server holds in one file."),
    "restore": ("restore", "Bring a backup into an empty server."),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv` the process is cofire's own, and is set up to start and end in about half the time."""
    if argv is not None:
        return _run(argv)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to chains, and starting BLAS's threads is slow
    os.environ["PYTHONSAFEPATH"] = "1"  # or a child process would import a user's signal.py from the current folder
    if sys.argv[1:2] not in (["serve"], ["worker"]):
        gc.set_threshold(200_000)  # loading the libraries makes many objects and no garbage
    atexit.register(gc.freeze)  # spares a last collection
    return _run(sys.argv[1:])


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="cofire", description="Find which neurons vary together from trial to trial, where, when, and how surely."
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (module_name, purpose) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if name in argv[:1]:
            module = import_module(f"{__name__}.{module_name}")
            module.add_options(command)
    args = parser.parse_args(argv)
    if not args.command:
        print(
            f"cofire {import_module('importlib.metadata').version('cofire')}" if args.version else parser.format_help()
        )
        return 0
    try:
        return module.run(args) or 0
    except InputError as error:
        print(f"cofire: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"cofire: {error.filename}: {error.strerror}." if error.filename else f"cofire: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
