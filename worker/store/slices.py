"""A slice on disk: its draws, the checkpoint for the next slice, and which neurons its panels include."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from cofire.worker.store.files import writing

Arrays = dict[str, np.ndarray]


def save_slice(path: Path, draws: Arrays, checkpoint: Arrays, included: np.ndarray) -> None:
    parts = {"draws": draws, "checkpoint": checkpoint, "about": {"included": included}}
    arrays: dict[str, Any] = {f"{part}/{name}": array for part, named in parts.items() for name, array in named.items()}
    with writing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_slice(path: Path, part: Literal["draws", "checkpoint", "about"], only: tuple[str, ...] = ()) -> Arrays:
    with np.load(path) as stored:
        names = [key.removeprefix(f"{part}/") for key in stored if key.startswith(f"{part}/")]
        return {name: stored[f"{part}/{name}"] for name in names if not only or name in only}
