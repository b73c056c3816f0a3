"""The options that say how to read a file, which `fit` and `inspect` share."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args, get_origin

from cofire.app.cli.opening import open_file
from cofire.core.errors import InputError
from cofire.core.readers import Reading
from cofire.core.readers.mapping import ANSWERS, Mapping, load_mapping
from cofire.core.readers.report import NeedsAnswer
from cofire.core.readers.saved import for_reuse

if TYPE_CHECKING:
    from cofire.core.recording import Recording


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="A table, an array file, NWB, or a Phy folder or zip.")
    group = parser.add_argument_group("reading the file", "Seldom needed: cofire asks for what it cannot work out.")
    for option, about in {
        "--events": "A table with a row per trial: event times, condition, covariates.",
        "--metadata": "A table with a row per neuron: area, electrode, depth.",
        "--mapping": "Saved answers, from --save-mapping or the dashboard. Options given here override them.",
        "--save-mapping": "Save how the file was read as JSON, for other recordings of the rig.",
    }.items():
        group.add_argument(option, type=Path, metavar="FILE", help=about)
    for name, field in ANSWERS.items():
        kind = get_args(field.annotation)[0]
        values = "|".join(get_args(kind)) if get_origin(kind) is Literal else "X"
        group.add_argument(f"--{name.replace('_', '-')}", dest=f"map_{name}", metavar=values, help=field.description)


def check_output(args: argparse.Namespace, output: Path | None) -> None:
    if output and output.resolve() in [path.resolve() for path in (args.file, args.events, args.metadata) if path]:
        raise InputError(f"Saving to {output} would overwrite the input. Choose another name.")


def examine_from(args: argparse.Namespace) -> Reading:
    check_output(args, args.save_mapping)
    typed = {name: value for name in ANSWERS if (value := getattr(args, f"map_{name}")) is not None}
    mapping = (load_mapping(args.mapping) if args.mapping else Mapping()).changed(typed)
    reading = open_file(args.file, mapping, args.events, args.metadata)
    if args.save_mapping and reading.recording:
        args.save_mapping.write_text(for_reuse(mapping, reading.report).to_json(), "utf-8")
    return reading


def recording_of(reading: Reading) -> Recording:
    if reading.recording is None:
        raise InputError(reading.report.problem) if reading.report.problem else NeedsAnswer(reading.report.questions)
    return reading.recording


def read_from(args: argparse.Namespace) -> Recording:
    """The recording. How it was read and what deserves a look go to standard error, so that nothing passes unseen."""
    from cofire.core.audit import audit
    from cofire.core.readers.names import listed
    from cofire.core.readers.summary import decisions, shape

    reading = examine_from(args)
    recording = recording_of(reading)
    decided = [f"{name}: {text}" for name, text in decisions(reading.report).items()]
    print(f"Read {shape(recording)}.", *decided, *reading.report.notes, sep="\n", file=sys.stderr)
    for finding in audit(recording, reading.report.trial_numbers):
        if finding.level == "check":
            print(f"Check: {finding.title}: {listed(finding.items, 4)} (see cofire inspect)", file=sys.stderr)
    return recording
