"""Show how a file is read, and audit it."""

import argparse
import io
import shlex
import sys
import textwrap
from pathlib import Path

from cofire.app.cli import reading
from cofire.core.readers.mapping import Mapping
from cofire.core.readers.report import Report


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE.npz", help="Save the recording in cofire's own layout.")
    reading.add_options(parser)


def run(args: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # labels may hold letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    reading.check_output(args, args.out)
    result = reading.examine_from(args)
    _print_choices(args.file, result.report)
    recording = reading.recording_of(result)

    from cofire.core.audit import audit
    from cofire.core.readers import native, summary
    from cofire.core.readers.selection import trial_terms

    print(f"\n{summary.shape(recording)}")
    _print_rows(summary.facts(recording))
    findings = audit(recording, result.report.trial_numbers)
    print("\nAudit" if findings else "\nAudit: nothing to report.")
    for finding in findings:
        print(f"  {'*' if finding.level == 'handled' else '!'} {finding.title}")
        for text in ("; ".join(finding.items), finding.action):
            print(textwrap.fill(text, 100, initial_indent="      ", subsequent_indent="      "))
        if finding.trials:
            terms = ",".join(trial_terms(recording, result.report.trial_numbers, finding.trials))
            print(f"      To leave them out: --drop-trials {shlex.quote(terms)}")
    if args.out:
        native.write(recording, args.out)
        print(f"\nSaved {args.out}")


def _print_choices(path: Path, report: Report) -> None:
    print(f"{path.name}: {report.format}")
    rows = {}
    for choice in report.choices:
        if choice.origin != "open" and choice.value not in (None, []) and choice.field in Mapping.model_fields:
            value = ",".join(map(str, choice.value)) if isinstance(choice.value, list) else str(choice.value)
            rows[f"--{choice.field.replace('_', '-')}"] = value + "  (worked out)" * (choice.origin == "guessed")
    _print_rows(rows)
    for note in report.notes:
        title = "  Warning: " if note in report.warnings else "  Note: "
        print(textwrap.fill(note, 100, initial_indent=title, subsequent_indent="        "))


def _print_rows(rows: dict[str, str]) -> None:
    for name, text in rows.items():
        print(f"  {name:<17} {text}")
