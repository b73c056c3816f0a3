"""SpikeInterface's sortings: its NPZ file, and the folder that `save` writes."""

import json

import numpy as np

from cofire.core.readers.arrays.variables import Variable, vector
from cofire.core.readers.draft import Items, as_text
from cofire.core.readers.join import trials_from
from cofire.core.readers.names import only
from cofire.core.readers.source import Source
from cofire.core.readers.spikes.binning import NEED_EVENTS, bin_spikes
from cofire.core.readers.spikes.sorting import Folder
from cofire.core.readers.spikes.trains import Trains, from_spikes
from cofire.core.recording import Recording


def read_npz(source: Source, variables: dict[str, Variable]) -> Recording:
    source.report.format = "SpikeInterface sorting"
    segments = [name.removeprefix("spike_indexes_seg") for name in variables if name.startswith("spike_indexes_seg")]
    segment = _choose_segment(source, segments)
    names = ("unit_ids", "sampling_frequency", f"spike_indexes_seg{segment}", f"spike_labels_seg{segment}")
    if lacking := [name for name in names if name not in variables]:
        raise source.error(f"{lacking[0]} is missing from this sorting. Save it again.")
    ids, rate, samples, labels = (vector(source, name, variables[name]) for name in names)
    if len(labels) != len(samples) or not np.isin(labels, ids).all():
        raise source.error(f"expected one of unit_ids in {names[3]} for each spike. Save the sorting again.")
    order = np.argsort(ids)
    trains = _trains(source, ids, order[np.searchsorted(ids[order], labels)], samples, rate[0])
    return bin_spikes(source, trains, trials_from(source, source.need_events(NEED_EVENTS)))


def read_folder(folder: Folder) -> Trains:
    about, spikes = json.loads(folder.content("numpysorting_info.json")), folder.array("spikes.npy")
    segment = _choose_segment(folder.source, as_text(np.unique(spikes["segment_index"])).tolist())
    spikes = spikes[spikes["segment_index"] == int(segment)]
    ids, rate = np.array(about["unit_ids"]), about["sampling_frequency"]
    trains = _trains(folder.source, ids, spikes["unit_index"], spikes["sample_index"], rate)
    for name in ("KSLabel", "quality", "brain_area", "depth"):
        if f"properties/{name}.npy" in folder.files:
            trains.neurons.columns[name] = folder.array(f"properties/{name}.npy")
    return trains


def _choose_segment(source: Source, segments: list[str]) -> str:
    question = "Each segment has a clock of its own. To which do the events belong?"
    segment = only(segments) or source.need("segment", question, segments)
    source.leave_out("segment", [other for other in segments if other != segment], "not chosen")
    return segment


def _trains(source: Source, ids: np.ndarray, unit: np.ndarray, samples: np.ndarray, rate: float) -> Trains:
    trains = from_spikes(source, Items(len(ids), ids), unit, samples)
    trains.unit, trains.sample_rate = "samples", float(rate)
    return trains
