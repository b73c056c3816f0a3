"""What labs call things, and how names are compared and listed."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Any
from unicodedata import normalize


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
    "probe": _with_suffixes("probe"),
    "shank": _with_suffixes("shank"),
    "electrode": _with_suffixes("electrode elec channel chan ch tetrode tt"),
    "quality": {"quality", "unitquality", "kslabel", "curation"},
    "depth": {"depth", "depths"},
}
SITES = ("probe", "shank", "electrode")  # on each of which the numbering of units may start again
SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "avg", "median", "sd", "std", "stdev", "sem"}
_NEURON_WORDS = re.compile("n|u|nr|su|mu|sua|mua|sig|spk|spkc|spikes?|neurons?|units?|cells?|clusters?|clu|rois?")
_EVENT_WORDS = re.compile(
    "on|off|onsets?|offsets?|start|stop|end|stim|stimulus|events?|evt|strobed?|cue|go|rewards?|trials?|licks?|ttl|"
    "triggers?|markers?|sync|keyboard|allfile"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_TIME_UNITS = {
    "s": ("s", "sec", "secs", "seconds"),
    "ms": ("ms", "msec", "milliseconds"),
    "us": ("us", "μs", "microseconds"),
    "samples": ("sample", "samples"),
}


def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def words(name: str) -> list[str]:
    """The words of a name such as `stimOn_times 2`, in lower case and without its numbers."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def stem(name: str) -> str:
    """What comes before the first number, which the names of a numbered series share."""
    return re.split(r"[-−]?\d", name, maxsplit=1)[0].casefold() + "#" if re.search(r"\d", name) else name


def as_seen(label: str) -> str:
    """One spelling for all the labels that look alike, whatever their spaces and invisible marks."""
    return " ".join(normalize("NFC", label).translate(_INVISIBLE).split())


def names_a_neuron(name: str) -> bool:
    return any(map(_NEURON_WORDS.fullmatch, words(name)))


def names_an_event(name: str) -> bool:
    return any(map(_EVENT_WORDS.fullmatch, words(leaf(name))))


def leaf(name: str) -> str:
    """The last part of a nested variable's name, such as `condition` of `D.condition`."""
    return re.split(r"[./]", name)[-1]


def time_unit(name: str) -> str | None:
    """The unit that a name such as `onset_ms` or `Time (s)` ends with."""
    parts = re.findall(r"[^\W_]+", name.casefold())
    return next((unit for unit, forms in _TIME_UNITS.items() if len(parts) > 1 and parts[-1] in forms), None)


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


def in_full(items: Iterable[Any]) -> str:
    """All of the items, with three or more numbers in a row as a range."""

    def run_of(item: tuple[int, str]) -> int | str:
        place, name = item
        return int(name) - place if name.isdecimal() else name

    runs = ([name for _, name in run] for _, run in groupby(enumerate(map(str, items)), run_of))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 and run[0] != run[-1] else ", ".join(run) for run in runs)


def split_names(answer: str, known: Iterable[str]) -> list[str] | None:
    """The known names that an answer lists with commas, or None if it holds another. A name may hold a comma itself."""
    known, pieces, found = list(known), answer.split(","), []
    while pieces:
        for end in range(len(pieces), 0, -1):
            if (name := matched(",".join(pieces[:end]), known)) is not None:
                break
        else:
            return None
        found.append(name)
        pieces = pieces[end:]
    return list(dict.fromkeys(found))


def matched(answer: str, known: Iterable[str]) -> str | None:
    """The known name that an answer means, whatever its letter case and spaces."""
    known = list(known)
    if answer.strip() in known:
        return answer.strip()
    return only(name for name in known if plain(name) == plain(answer) and name.count(",") == answer.count(","))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
