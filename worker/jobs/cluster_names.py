"""Clusters are numbered by size, so an extended run may number them anew. Their names follow the neurons."""

from typing import Any

import numpy as np


def carry_over(names: dict[str, Any], notes: str, before: np.ndarray, after: np.ndarray) -> tuple[dict[str, Any], str]:
    """The names by new number. One whose cluster has dissolved is added to the run's notes, so that nothing is lost."""
    carried, lines = {}, [notes] if notes else []
    for number, entry in names.items():
        members = before == int(number)
        match = int(np.bincount(np.maximum(after[members], 0), minlength=1).argmax())
        if match and 2 * np.sum(members & (after == match)) > np.sum(members | (after == match)):
            carried[str(match)] = entry
        else:
            lines.append(f"Cluster {number} before the run was extended: {entry['name']}. {entry['note']}".strip())
    return carried, "\n".join(lines)
