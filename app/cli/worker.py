"""`cofire worker`."""

import os
from argparse import SUPPRESS, ArgumentParser, Namespace

from cofire.app.cli.storage import add_data_dir, configure, reaching_database


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--slots", type=int, metavar="N", help="how many jobs to do at once (default: one per core)")
    add_data_dir(parser)
    parser.add_argument("--check", action="store_true", help="only exit with 0 if a worker on this host is alive")
    parser.add_argument("--supervised", action="store_true", help=SUPPRESS)


def run(args: Namespace) -> int:
    from cofire.worker.store import Store

    if hasattr(os, "nice"):
        os.nice(5)  # pages stay quick while every core samples; threads inherit it only if they start later
    with reaching_database():
        store = Store(configure(args))
        if args.check:
            from cofire.worker.queue.leases import alive_on_this_host

            return 0 if alive_on_this_host(store) else 1
        if not args.supervised:
            from cofire.worker.store.waiting import when_database_answers

            when_database_answers(store, store.migrate)

    from cofire.app.services.kinds import KINDS
    from cofire.worker.runtime.embedded import when_told_to_stop
    from cofire.worker.runtime.process import Worker

    worker = Worker(store, KINDS)
    if args.supervised:
        when_told_to_stop(worker.stop)
    worker.run()
    return 0
