"""Times and replicates, as the names of columns or the labels of bins give them."""

import re
from collections import Counter

import numpy as np

_NUMBER = r"[-−]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_UNITS = {
    1e-3: "ms|msec",
    1: "s|secs?|seconds?",
    60: "m|mins?|minutes?",
    3600: "h|hrs?|hours?|hpf|hpi",
    86400: "d|days?|dpf|dpi",
    604800: "w|wks?|weeks?",
}
_REPLICATE = re.compile(r"(?i)(.*\d.*?)(?:[._ #-]*(?:replicate|rep|r)[._ ]*(\d\d?)|[._-](\d)|[._ -]?([a-f]))")


def numbered(names: list[str]) -> np.ndarray | None:
    """The numbers in names such as `bin 3`, `t=-0.1` or `100-200 ms`, if they differ in nothing else.

    Times in several units, such as `30min` and `2h`, are given in the smallest.
    """
    found = [re.search(_NUMBER, name) for name in names]
    if not all(found):
        return None
    values = np.array([float(match[0].replace(",", ".").replace("−", "-")) for match in found if match])
    if all(match and match.start() and match[0][0] == "-" for match in found):  # a hyphen, as in bin-1
        values = -values
    if len({re.sub(_NUMBER, "", name).casefold().replace(" ", "") for name in names}) > 1:
        units = np.array([seconds_in(name) or np.nan for name in names])
        if np.isnan(units[values != 0]).any() or np.isnan(units).all():
            return None
        values = values * np.nan_to_num(units) / np.nanmin(units)
    return values if len(set(values)) == len(values) else None


def seconds_in(name: str) -> float | None:
    """The unit that stands after the number, as in `2 h`, or before it, as in `day 3`."""
    for seconds, unit in _UNITS.items():
        if re.search(rf"(?i)\d[ _(]*({unit})\b|^(?=[a-z]{{3}})({unit})[ _]*\d", name.replace("_", " ")):
            return seconds
    return None


def in_seconds(names: list[str]) -> np.ndarray | None:
    """The times in these names, if they give their unit."""
    units, times = list(filter(None, map(seconds_in, names))), numbered(names)
    return np.round(times * min(units), 12) if times is not None and len(units) >= max(len(names) - 1, 1) else None


def even_width(times: np.ndarray | None) -> float | None:
    steps = np.empty(0) if times is None else np.diff(times)
    return round(float(steps.mean()), 9) if len(steps) and np.allclose(steps, steps[0], rtol=1e-3) else None


def replicates(names: list[str]) -> dict[str, list[str]] | None:
    """By time, its columns, if the names are such as `CT2.1`, `0h_a` or `t5 rep 2`."""
    groups: dict[str, dict[int, str]] = {}
    for name in names:
        match = _REPLICATE.fullmatch(name)
        time = match[1] if match else name
        number = 0 if not match else ord(match[4].lower()) - 96 if match[4] else int(match[2] or match[3])
        groups.setdefault(time, {})[number] = name
    # Times such as 0, 0.5, 1, 1.5 split likewise, but not into replicates that are numbered 1, 2, 3.
    usual, times = Counter(tuple(sorted(group)) for group in groups.values()).most_common(1)[0]
    counted = len(usual) > 1 and usual == tuple(range(usual[0], usual[0] + len(usual))) and usual[0] <= 1
    whole = sum(map(len, groups.values())) == len(names) and numbered(list(groups)) is not None
    if not (counted and whole and len(groups) > 2 and 2 * times > len(groups)) or even_width(numbered(names)):
        return None
    return {time: [group[number] for number in sorted(group)] for time, group in groups.items()}
