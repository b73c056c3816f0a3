"""One reader per file format, behind `read`. Nothing heavy is imported until a file is opened."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cofire.core.errors import InputError
from cofire.core.progress import Progress, silent

if TYPE_CHECKING:
    from cofire.core.readers.mapping import Mapping
    from cofire.core.readers.report import Report
    from cofire.core.readers.source import Source
    from cofire.core.recording import Recording


class Reading(NamedTuple):
    recording: Recording | None  # None while the report holds questions or a problem
    report: Report


def read(
    path: Path | str,
    mapping: Mapping | dict[str, Any] | None = None,
    *,
    events: Path | str | None = None,
    metadata: Path | str | None = None,
    progress: Progress = silent,
) -> Recording:
    """The recording in a file, or in a Phy folder.

    Args:
        mapping: answers about the file, where it is ambiguous, and the part of it to keep.
        events: a table with a row per trial: event times, condition, covariates.
        metadata: a table with a row per neuron: area, electrode, depth.
        progress: called with the share done, from 0 to 1, and what is being done.

    What may well change the result is given as a warning. `examine` has the whole account.

    Raises:
        InputError: the file cannot be used; or, as `NeedsAnswer`, the mapping must say more.
    """
    from cofire.core.readers.formats import read_source

    source = _source(path, mapping, events, metadata, progress)
    recording = read_source(source)
    for text in source.report.warnings:
        warnings.warn(f"{source.path.name}: {text}", stacklevel=2)
    return recording


def examine(
    path: Path | str,
    mapping: Mapping | dict[str, Any] | None = None,
    *,
    events: Path | str | None = None,
    metadata: Path | str | None = None,
    progress: Progress = silent,
) -> Reading:
    """As `read`, with a report of how the file was read. What other answers could mend is reported, not raised."""
    from cofire.core.readers.formats import read_source
    from cofire.core.readers.report import NeedsAnswer, UnusableFile

    source = _source(path, mapping, events, metadata, progress)
    try:
        return Reading(read_source(source), source.report)
    except NeedsAnswer:
        pass
    except InputError as error:
        answered = events or metadata or any(choice.origin == "given" for choice in source.report.choices)
        if isinstance(error, UnusableFile) or not answered:
            raise
        source.report.problem = str(error)
    return Reading(None, source.report)


def _source(
    path: Path | str,
    mapping: Mapping | dict[str, Any] | None,
    events: Path | str | None,
    metadata: Path | str | None,
    progress: Progress,
) -> Source:
    from cofire.core.readers.mapping import Mapping
    from cofire.core.readers.saved import as_given
    from cofire.core.readers.source import Source

    return Source(
        Path(path),
        mapping if isinstance(mapping, Mapping) else as_given(mapping or {}),
        Path(events) if events else None,
        Path(metadata) if metadata else None,
        progress,
    )
