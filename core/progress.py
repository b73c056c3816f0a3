"""How long work tells how far it is."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # the share done, from 0 to 1, and what is being done


def silent(share: float, doing: str) -> None:
    """The `Progress` for when nobody watches."""
