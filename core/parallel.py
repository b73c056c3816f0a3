"""Independent pieces of work on several cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits


def cores() -> int:
    """How many this process may use."""
    return os.process_cpu_count() or 1


def in_parallel[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None
) -> Iterator[Outcome]:
    """As `map`, on so many threads or on all cores. Work that draws random numbers needs a generator for each item."""
    threads = threads or cores()
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=4 * threads)  # or all items and outcomes would be held at once
