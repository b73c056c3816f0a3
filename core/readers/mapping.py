"""How files become a recording. The page's form and the command line's options are both made from this one model."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cofire.core.errors import InputError

NONE = "none"  # in place of a column or variable: the file has no such thing

Layout = Literal[
    "long", "neuron-columns", "bin-columns", "trial-columns", "profiles", "spikes", "spike-columns", "matrix"
]
COMBINED = ("sheet", "folder", "variable", "neuron", "condition")  # their answer may name several, with commas
TimeUnit = Literal["s", "ms", "us", "samples"]


def _split(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _join(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else value


Combined = Annotated[str, BeforeValidator(_join)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Axes = Annotated[tuple[Literal["neuron", "trial", "bin", "condition", "trial-bin"], ...], BeforeValidator(_split)]
Window = Annotated[tuple[float, float], BeforeValidator(_split)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]


def _unset(title: str, description: str) -> Any:
    return Field(None, title=title, description=description)


class Mapping(BaseModel):
    """Answers about a file. What is unset is worked out where that is unambiguous, and asked otherwise.

    `saved.for_reuse` makes of them a mapping that serves every recording that a rig saves the same way.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    version: Literal[1, 2] = 2
    saved: dict[str, Literal["answered", "guessed"]] | None = _unset(
        "Saved fields", "The fields that come from another recording, and how each was settled there."
    )

    encoding: Literal["cp1252", "cp1250", "cp1251", "mac-roman", "cp932", "gb18030", "cp949"] | None = _unset(
        "Encoding", "The encoding of a text file that is not in Unicode."
    )
    sheet: Combined | None = _unset("Sheet", "The sheet that holds the activity, or several with one condition each.")
    events_sheet: str | None = _unset("Sheet of events", "The sheet of a workbook that lists the trials.")
    metadata_sheet: str | None = _unset("Sheet of metadata", "The sheet of a workbook that lists the neurons.")
    folder: Combined | None = _unset("Sorting", "The sorter's folder or table of units, or one for each probe.")
    segment: str | None = _unset("Segment", "The segment of a SpikeInterface sorting.")
    intervals: str | None = _unset("Trials table", "The table or variable of the file that lists the trials.")
    letter_case: Literal["same", "different"] | None = _unset(
        "Letter case", "Whether labels that differ only in letter case are the same."
    )
    decimal: Literal["point", "comma"] | None = _unset("Decimal mark", "Whether one and a half is 1.5 or 1,5.")
    layout: Layout | None = _unset("Layout", "What a row of the table holds.")
    variable: Combined | None = _unset("Variable", "The array of activity, or several with different neurons.")
    axes: Axes | None = _unset("Axes", "What each axis of the array runs over, such as trial,neuron,bin.")
    bins_per_trial: Count | None = _unset(
        "Bins in a trial", "Where one axis, trial-bin, runs through trial after trial."
    )
    neuron: Combined | None = _unset(
        "Neuron IDs", "What names each neuron: one column, or several such as channel,unit."
    )
    trial: str | None = _unset("Trial", "The column that numbers the trials.")
    bin: str | None = _unset("Bin", "The column or variable that numbers or times the bins.")
    value: str | None = _unset("Values", "The column of counts, of other values, or of spike times.")
    condition: Combined | None = _unset(
        "Condition", "Each trial's direction or stimulus: one column, or several such as direction,contrast."
    )
    unlabelled: Literal["drop", "keep", "above"] | None = _unset(
        "Trials without a condition",
        "drop leaves them out; keep makes them a condition of their own; above repeats the condition above.",
    )
    id_columns: Names | None = _unset("Identifying columns", "The columns that together name a profile.")
    other_columns: Names | None = _unset("Other columns", "Columns of a wide table that are not activity.")
    other_rows: Names | None = _unset("Other rows", "Rows of a wide table that are not trials, by their numbers.")
    missing: Names | None = _unset("Codes for missing", "Numbers or words that stand for a missing value, such as -1.")
    absent: Literal["zero", "missing"] | None = _unset("Absent rows", "What a row that a long table lacks stands for.")
    unequal: Literal["crop", "pad"] | None = _unset(
        "Unequal trials", "crop cuts every trial to the shortest; pad marks the end of shorter trials as missing."
    )

    units: Literal["good", "not-noise", "all"] | None = _unset("Units", "Which of the sorter's units to take.")
    repeated_spikes: Literal["drop", "keep"] | None = _unset(
        "Repeated spikes", "drop counts a neuron's spikes at one and the same time once; keep counts them all."
    )
    time_unit: TimeUnit | None = _unset("Unit of spike times", "Seconds, milliseconds, microseconds or samples.")
    event_unit: TimeUnit | None = _unset("Unit of event times", "Seconds, milliseconds, microseconds or samples.")
    sample_rate: Positive | None = _unset("Sample rate (Hz)", "Samples per second, for times given in samples.")
    align: str | None = _unset("Align to", "The event that is time 0 in each trial.")
    window: Window | None = _unset("Window (s)", "Start and stop in seconds from the event, such as -0.2,0.8.")
    bin_seconds: Positive | None = _unset(
        "Bin width (s)", "The width of a bin. Bins of a known width are merged to reach it."
    )
    landmarks: Names | None = _unset(
        "Landmarks", "Two or more events, in order, on which to warp each trial instead of cutting a fixed window."
    )
    landmark_bins: Count | None = _unset("Bins per trial", "Equal bins from the first landmark to the last.")

    keep_neurons: Names | None = _unset("Keep neurons", "IDs, ranges of IDs such as 1-40, or tests such as area=M1.")
    drop_neurons: Names | None = _unset("Leave out neurons", "IDs, ranges of IDs, or tests such as area=M1.")
    keep_conditions: Names | None = _unset("Keep conditions", "The conditions to keep.")
    keep_trials: Names | None = _unset("Keep trials", "Places from 1, such as 1-100, or tests such as trial<=80.")
    drop_trials: Names | None = _unset("Leave out trials", "Places from 1, or tests such as trial=42 or outcome=miss.")
    keep_bins: Names | None = _unset("Keep bins", "Places counted from 1, such as 3-10.")
    merge: Count | None = _unset("Merge bins", "Join this many neighbouring bins into one.")

    def answers(self) -> dict[str, Any]:
        """The fields that are set, and the version, as JSON values."""
        return self.model_dump(mode="json", exclude_none=True)

    def changed(self, answers: dict[str, Any]) -> Mapping:
        """With these answers, which are about this very recording. None takes an answer away."""
        saved = self.saved or {}
        if answers.keys() & {"sheet", "variable", "layout"}:  # the recorded guesses were about other values
            answers = {name: None for name, how in saved.items() if how == "guessed"} | answers
        saved = {name: how for name, how in saved.items() if name not in answers}
        return parse_mapping(self.answers() | answers | {"saved": saved or None})

    def as_saved(self) -> Mapping:
        """Marked as made for another recording."""
        saved = {name: (self.saved or {}).get(name, "answered") for name in self.answers() if name in ANSWERS}
        return self.model_copy(update={"version": 2, "saved": saved or None})

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True, indent=2) + "\n"


ANSWERS = {name: field for name, field in Mapping.model_fields.items() if name not in ("version", "saved")}


def parse_mapping(values: dict[str, Any]) -> Mapping:
    """A mapping from a form, a request or options. Lists may be given as text with commas."""
    try:
        return Mapping.model_validate(values)
    except ValidationError as error:
        raise InputError(_explain(error)) from None


def load_mapping(path: Path) -> Mapping:
    try:
        return from_json(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot open the mapping {path}: {error.strerror}.") from None


def from_json(content: bytes, name: str) -> Mapping:
    """A mapping that `to_json` saved in the file of this name."""
    try:
        return Mapping.model_validate_json(content.removeprefix(BOM_UTF8)).as_saved()
    except ValidationError as error:
        why = "It is not JSON." if error.errors()[0]["type"] == "json_invalid" else _explain(error)
        raise InputError(
            f"{name} is not a saved mapping. {why} Download one from a recording's page, or use --save-mapping."
        ) from None


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    name = str(problem["loc"][0]) if problem["loc"] else "The mapping"
    meaning = Mapping.model_fields[name].description if name in Mapping.model_fields else None
    return f"{name} = {problem['input']!r}: {problem['msg']}. {meaning or ''}".strip()
