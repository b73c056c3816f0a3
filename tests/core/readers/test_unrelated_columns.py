"""Whatever unrelated columns are added, a table is read back exactly or asked about."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from labs import SECOND, design, long, onsets, spike_rows, trains, tuned, wide

from cofire.core.readers import examine

LABELS = design(24, direction=[0, 90, 180]).assign(trial=np.arange(24) + 1)
COUNTS = tuned(LABELS.direction, 6)
HALVES = np.stack([COUNTS // 2, COUNTS - COUNTS // 2], axis=2)
BINS = LABELS.merge(pd.DataFrame({"bin": [1, 2]}), how="cross")
IDS = pd.DataFrame({"neuron": np.arange(6) + 1})
TABLES = {
    "long": (long(BINS, HALVES), HALVES),
    "neuron-columns": (wide(LABELS, COUNTS), COUNTS),
    "neuron-columns with bins": (wide(BINS, HALVES.reshape(6, -1), "{}"), HALVES),
    "neuron-columns without trials": (wide(LABELS[["direction"]], COUNTS, "sig00{}a"), COUNTS),
    "bin-columns": (wide(long(LABELS, COUNTS).drop(columns="count"), HALVES.reshape(-1, 2).T, "bin{}"), HALVES),
    "trial-columns": (wide(IDS, COUNTS.T, "trial{}"), COUNTS),
    "profiles": (wide(IDS.assign(neuron=list("abcdef")), COUNTS.T, "{}"), COUNTS),
    "spikes": (spike_rows(COUNTS).sort_values(["unit", "time"]).rename(columns={"time": "time_s"}), COUNTS),
    "spike-columns": (pd.DataFrame({f"SPK{i}": pd.Series(times) for i, times in enumerate(trains(COUNTS))}), COUNTS),
}
NAMES = [
    *("x1", "x2", "Lick 1", "Lick 2", "speed", "Notes", "score", "rig", "temp (C)", "EMG_1", "EMG_2", "id", "date"),
    *("Time (s)", "t", "Condition", "stimulus", "value", "rate", "channel", "depth", "total", "block", "timestamp"),
]
VALUES = {
    "constant": lambda rng, rows: np.full(rows, 7),
    "word": lambda rng, rows: np.full(rows, "same"),
    "counts": lambda rng, rows: rng.poisson(8, rows),
    "fractions": lambda rng, rows: rng.normal(size=rows).round(3),
    "clock": lambda rng, rows: rng.uniform(1, 3, rows).cumsum().round(2),
    "labels": lambda rng, rows: rng.choice(["yes", "no"], rows),
    "remarks": lambda rng, rows: np.where(rng.random(rows) < 0.1, "check, later", ""),
    "empty": lambda rng, rows: np.full(rows, ""),
}
EXTRA = st.tuples(st.sampled_from(NAMES), st.sampled_from(list(VALUES)), st.integers(0, 30))


@pytest.mark.parametrize("layout", TABLES)
@settings(
    max_examples=40,
    phases=[Phase.generate],
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(EXTRA, max_size=3, unique_by=lambda extra: extra[0]))
def test_read_exactly_or_asked_about(save, layout, extras):
    (frame, expected), rng = TABLES[layout], np.random.default_rng(0)
    frame = frame.copy()
    for name, kind, place in extras:
        frame.insert(min(place, frame.shape[1]), name, VALUES[kind](rng, len(frame)))
    spikes = layout.startswith("spike")
    events = save(LABELS.assign(onset=onsets(24)), "e.csv") if spikes else None
    recording, report = examine(save(frame), SECOND | {"bin_seconds": 1} if spikes else None, events=events)
    if recording is None:
        assert report.questions and extras, report.problem
        return
    np.testing.assert_array_equal(recording.counts.squeeze(), expected)
    if spikes or "direction" in frame:
        assert recording.condition.tolist() == LABELS.direction.tolist()
    kept = [*recording.metadata, *recording.covariates, *report.notes]
    for name, *_ in extras:
        assert {"channel": "electrode"}.get(name) in kept or any(name in text for text in kept)
