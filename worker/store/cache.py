"""A small cache for things that take long to load and that many threads ask for at the same moment."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Lock


class Cache[Value]:
    """Keeps the values used last. Of the threads that want the same missing one, one makes it and the others wait."""

    def __init__(self, size: int) -> None:
        self._lock = Lock()
        self._entry = lru_cache(size)(lambda key: (Lock(), list[Value]()))

    def clear(self) -> None:
        self._entry.cache_clear()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            lock, box = self._entry(key)
        with lock:
            if not box:
                box.append(make())
        return box[0]
