"""What the commands that open the store have in common."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cofire.core.errors import InputError

if TYPE_CHECKING:
    from cofire.worker.config import Config


def add_data_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir", type=Path, metavar="DIR", help="where recordings and runs are kept (default: your data folder)"
    )


def configure(args: Namespace) -> Config:
    """The settings from the environment, overridden by the options of the same name. Also sets up the logs."""
    from cofire.worker.config import Config, load_config
    from cofire.worker.logs import set_up_logs

    config = load_config(**{name: value for name, value in vars(args).items() if name in Config.model_fields})
    set_up_logs(config)
    return config


@contextmanager
def reaching_database() -> Iterator[None]:
    from sqlalchemy.exc import ArgumentError, DatabaseError

    try:
        yield
    except (ArgumentError, DatabaseError) as error:
        why = getattr(error, "orig", error)
        raise InputError(
            f"The database cannot be used: {why}\nCheck COFIRE_DATABASE_URL and the data folder."
        ) from None
