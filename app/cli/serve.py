"""`cofire serve`: the web process, and on a laptop its worker too."""

import gc
import logging
import signal
import socket
import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cofire.app.cli.storage import add_data_dir, configure, reaching_database
from cofire.core.errors import InputError

if TYPE_CHECKING:
    from cofire.worker.config import Config

LARGEST_REQUEST = 128 * 2**20  # larger files come in chunks


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1; any other needs accounts)")
    parser.add_argument("--port", type=int, help="the port to listen on (default: 8050; 0 takes any free one)")
    add_data_dir(parser)


def run(args: Namespace) -> None:
    from cofire.app.server import create_app
    from cofire.app.server.guard import is_loopback
    from cofire.app.services import Services
    from cofire.worker.runtime.embedded import supervised
    from cofire.worker.store import Store
    from cofire.worker.store.waiting import when_database_answers

    config = configure(args)
    with reaching_database():
        services = when_database_answers(Store(config), lambda: Services(config))
        has_login = when_database_answers(services.store, services.accounts.required)
    hosts = (config.host, urlsplit(config.public_url).hostname or config.host)
    if not has_login and (config.trusted_proxy or not all(map(is_loopback, hosts))):
        raise InputError(
            "Without accounts anyone who reached this server could read and delete everything, so it serves only "
            "this computer. To share it, first run: cofire admin create NAME"
        )
    listener = _listen(config)
    with supervised(services.store, "cofire.app.cli", "worker", "--supervised") if config.embedded else nullcontext():
        app = when_database_answers(services.store, lambda: create_app(services))
        # This replaces the handler that Dash sets, which deadlocks when the signal comes twice, as it does under make.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        server = import_module("waitress").create_server(app, sockets=[listener], **_options(config))
        host, port = listener.getsockname()[:2]
        address = config.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        if config.log_format == "json":
            logging.getLogger(__name__).info("serving", extra={"address": address})
        else:
            print(f"cofire is at {address}/ and keeps its data in {config.data_dir}. Ctrl-C stops it.", flush=True)
        threading.Thread(target=_load_ahead, daemon=True).start()
        server.run()


def _listen(config: Config) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        return socket.create_server((config.host, config.port), family=family, backlog=1024)
    except OSError as error:
        why = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot listen on {config.host}:{config.port}: {why}. Choose another with --port.") from None


def _options(config: Config) -> dict[str, Any]:
    options = {"threads": 8, "connection_limit": 1000, "max_request_body_size": LARGEST_REQUEST + 1}
    options |= {"asyncore_use_poll": True, "recv_bytes": 2**18}
    proxy = {"trusted_proxy": config.trusted_proxy, "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"}}
    return options | (proxy if config.trusted_proxy else {})


def _load_ahead() -> None:
    """What the first look at a run and its first download need, loaded while the user is still choosing a file."""
    import numpy as np

    import_module("cofire.app.services.live").coclustering(np.ones((2, 2), np.uint8))
    import_module("cofire.app.figures.paper")
    gc.freeze()  # or now and then a click would wait while the collector goes through all these libraries
