"""The part of a recording's page that shows how its file was read, asks what is unclear, and audits it."""

from typing import Any

from dash import html

from cofire.app.pages.context import services
from cofire.app.pages.parts import card, figure, fold, muted, notice, stack, tiles
from cofire.app.pages.reading import form, saved, second_files
from cofire.app.pages.reading.actions import report_of
from cofire.app.server.guard import actor
from cofire.app.services.infos import RecordingInfo
from cofire.core.readers import summary
from cofire.core.readers.mapping import parse_mapping
from cofire.core.readers.report import Report


def section(info: RecordingInfo) -> html.Section:
    report = report_of(info.id)
    ready = info.state == "ready"
    files = " + ".join(info.files.values())
    notes = [note for note in report.notes if note not in report.warnings]
    return card(
        muted(f"{files} · {report.format}" if report.format else files),
        report.problem and notice(report.problem, "bad"),
        *(notice(warning, "warn") for warning in report.warnings),
        *(_preview(info, report) if ready else []),
        notes and html.Div(notice("\n".join(notes)), className="account"),
        *(_controls(info, report) if info.can_manage else [not ready and muted("Its owner has questions to answer.")]),
        title="How the file was read" if ready else "cofire needs to know more about this file",
        id="reading",
    )


def _preview(info: RecordingInfo, report: Report) -> list[Any]:
    recording = services().recordings.load(actor(), info.id)
    facts = summary.decisions(report) | summary.facts(recording)
    drawn = {"by-trial": not recording.is_profiles, "by-bin": recording.is_profiles or len(recording.times) > 1}
    return [
        html.Dl([part for name, text in facts.items() for part in (html.Dt(name), html.Dd(text))], className="facts"),
        tiles(*(figure(f"/recordings/{info.id}", name, 210, f"v={info.version}") for name in drawn if drawn[name])),
    ]


def _controls(info: RecordingInfo, report: Report) -> list[Any]:
    asked = [choice for choice in report.questions if choice.field != "events"]
    wanted = next((choice.question for choice in report.questions if choice.field == "events"), "")
    decided = [choice for choice in form.offered(parse_mapping(info.mapping), report) if choice.origin != "open"]
    # A window means nothing without its event, and landmarks may take its place.
    timing = [c for c in decided if c.field in ("align", "landmarks") and any(q.field == "window" for q in asked)]
    decided = [choice for choice in decided if choice not in timing]
    groups = {
        "Change how it is read or binned": [choice for choice in decided if choice.field not in form.SELECTION],
        "Select neurons, trials and bins": [c for name in form.SELECTION for c in decided if c.field == name],
    }
    folds = [fold(title, form.fields(choices), form.submit(title)) for title, choices in groups.items() if choices]
    folds.append(fold("Add a table of events or of neuron metadata", second_files.zones(info, bool(wanted))))
    folds.append(fold("Saved mappings", *saved.controls(info)))
    for shown in folds[:-1]:
        shown.open = bool(report.problem)  # type: ignore[attr-defined]
    return [
        wanted and stack(notice(wanted, "warn"), second_files.zone(info, "events")),
        asked
        and stack(form.questions(asked), timing and form.fields(timing[::-1]), form.submit("questions", main=True)),
        info.state != "ready" and saved.shortcuts(),
        stack(*folds, kind="folds"),
    ]
