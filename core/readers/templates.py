"""Small tables to fill in, one per layout. The values are made up."""

from itertools import product
from typing import NamedTuple

_NEURONS, _TRIALS, _BINS = ("n1", "n2", "n3"), range(1, 9), range(1, 4)


class Template(NamedTuple):
    about: str
    header: list[str]
    rows: list[list]

    def csv(self) -> str:
        return "".join(",".join(map(str, row)) + "\n" for row in [self.header, *self.rows])


def _count(neuron: str, trial: int, bin_: int) -> int:
    return (int(neuron[1]) * 7 + trial * trial * 3 + bin_ * (trial + int(neuron[1]))) % 7


def _direction(trial: int) -> int:
    return 90 * (trial % 2)


TEMPLATES = {
    "long": Template(
        "a row per neuron, trial and bin",
        ["neuron", "trial", "direction", "bin", "count"],
        [[n, j, _direction(j), b, _count(n, j, b)] for n, j, b in product(_NEURONS, _TRIALS, _BINS)],
    ),
    "neuron-columns": Template(
        "a column per neuron",
        ["trial", "direction", "bin", *_NEURONS],
        [[j, _direction(j), b, *(_count(n, j, b) for n in _NEURONS)] for j, b in product(_TRIALS, _BINS)],
    ),
    "bin-columns": Template(
        "a column per bin",
        ["neuron", "trial", "direction", *(f"bin{b}" for b in _BINS)],
        [[n, j, _direction(j), *(_count(n, j, b) for b in _BINS)] for n, j in product(_NEURONS, _TRIALS)],
    ),
    "profiles": Template(
        "a row per profile, a column per time",
        ["name", *(str(10 * j) for j in _TRIALS)],
        [[n, *(_count(n, j, 1) / 2 - 1 for j in _TRIALS)] for n in _NEURONS],
    ),
    "spikes": Template(
        "a row per spike; it goes with an events table",
        ["neuron", "spike_time_s"],
        [
            [n, round(2 * j + 0.1 * (b - 1) + 0.01 * (k + 1), 2)]
            for n, j, b in product(_NEURONS, _TRIALS, _BINS)
            for k in range(_count(n, j, b))
        ],
    ),
    "events": Template(
        "a row per trial: event times, condition, covariates",
        ["trial", "onset_s", "direction", "reaction_time"],
        [[j, 2 * j, _direction(j), round(0.2 + 0.01 * (j * 5 % 7), 2)] for j in _TRIALS],
    ),
    "metadata": Template(
        "a row per neuron: area, electrode, depth",
        ["neuron", "area", "electrode", "depth"],
        [["n1", "M1", 1, 850], ["n2", "M1", 1, 850], ["n3", "PMd", 14, 1200]],
    ),
}
