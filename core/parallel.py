"""Independent pieces of work on several cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None) -> Iterator[Outcome]:
    """As `map`, on so many threads or on all cores. Work that draws random numbers needs a generator for each item."""
    with threadpool_limits(1), ThreadPoolExecutor(threads or cores()) as pool:
        yield from pool.map(work, items)
