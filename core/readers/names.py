"""What labs call things, and how names are compared and listed."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any


def _with_suffixes(
    stems: str, suffixes: str = "s id ids no nr num number index idx name names label labels"
) -> set[str]:
    return {stem + suffix for stem in stems.split() for suffix in ["", *suffixes.split()]}


ROLES = {
    "neuron": _with_suffixes("neuron unit cell cluster spikecluster roi gene"),
    "trial": _with_suffixes("trial repeat repetition rep"),
    "bin": _with_suffixes("bin timebin") | {"time", "times", "t", "binstart", "bintime", "bincenter", "bincentre"},
    "value": _with_suffixes("count spikecount nspike value rate firingrate activity", "s") | {"spikes", "dff"},
    "spike": _with_suffixes("spiketime timestamp spiketimestamp", "s"),
    "condition": _with_suffixes("condition cond direction dir stimulus stim"),
    "area": _with_suffixes("area brainarea region brainregion", "s"),
    "electrode": _with_suffixes("electrode channel ch"),
    "depth": {"depth", "depths"},
}
SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "median", "sd", "std", "stdev", "sem"}
_TIME_UNITS = {
    "s": ("s", "sec", "secs", "seconds"),
    "ms": ("ms", "msec", "milliseconds"),
    "us": ("us", "μs", "microseconds"),
    "samples": ("sample", "samples"),
}


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def leaf(name: str) -> str:
    """The last part of a nested variable's name, such as `condition` of `D.condition`."""
    return re.split(r"[./]", name)[-1]


def time_unit(name: str) -> str | None:
    """The unit that a name such as `onset_ms` or `Time (s)` ends with."""
    words = re.findall(r"[^\W_]+", name.casefold())
    return next((unit for unit, forms in _TIME_UNITS.items() if len(words) > 1 and words[-1] in forms), None)


@lru_cache(4096)
def role(name: str) -> str | None:
    """What a column of this name usually holds."""
    bare = re.sub(r"[^\W_]+\W*$", "", name) if time_unit(name) else re.sub(r"[(\[].*[)\]]|_deg(rees)?$", "", name)
    forms = {plain(name), plain(bare), plain(leaf(bare))}
    return None if plain(name) == "binseconds" else next((r for r, known in ROLES.items() if forms & known), None)


def named(names: Iterable[str], *roles: str) -> list[str]:
    return [name for name in names if role(name) in roles]


def only(items: Iterable[str]) -> str | None:
    """The item, if there is exactly one."""
    found = list(items)
    return found[0] if len(found) == 1 else None


def listed(items: Iterable[Any], most: int = 8) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
