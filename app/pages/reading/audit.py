"""The audit card. It fills in after the page has been drawn, since a large recording takes a moment."""

from typing import Any

from dash import ALL, Input, Output, State, dcc, html

from cofire.app.pages.context import callback, services
from cofire.app.pages.parts import badge, button, card, fold, muted, row, stack
from cofire.app.pages.reading.actions import pressed, report_of, watch
from cofire.app.server.guard import actor, rule
from cofire.app.services.infos import RecordingInfo
from cofire.core.audit import Finding
from cofire.core.readers.mapping import ANSWERS
from cofire.core.readers.report import Report
from cofire.core.readers.saved import as_typed

LEVELS = {"stop": ("Cannot fit", "bad"), "check": ("Check", "warn"), "handled": ("Handled", "good")}
LEAVING_OUT = ("keep_neurons", "drop_neurons", "keep_trials", "drop_trials")
SHOWN = 4  # lines, before the rest are folded away


def section(info: RecordingInfo) -> Any:
    if info.state != "ready":
        return None
    waiting = stack(muted("Looking through the recording…"), id="audit")
    return card(waiting, dcc.Store(id="audit-version", data=info.version), title="Audit")


def _finding(finding: Finding, can_manage: bool) -> html.Div:
    offered = can_manage and (finding.neurons or finding.trials)
    text = "Keep one of each" if finding.kind == "duplicates" else "Leave out"
    more = finding.items[SHOWN:]
    return stack(
        row(
            badge(*LEVELS[finding.level]),
            html.H3(finding.title),
            offered and row(button(text, {"leave-out": finding.kind}, size="compact-xs"), kind="push"),
        ),
        html.P("\n".join(finding.items[:SHOWN]), className="prose"),
        more and fold(f"and {len(more):,} more", html.P("\n".join(more), className="prose")),
        muted(finding.action),
        kind="tight finding",
    )


def _left_out(report: Report, can_manage: bool) -> list[html.Div]:
    """What the answers left out. An older report has only the answers themselves."""
    given = {c.field: c.value for c in report.choices if c.field in LEAVING_OUT and c.origin == "given"}
    return [
        stack(
            row(
                badge("Left out"),
                can_manage and row(button("Undo", {"put-back": field}, size="compact-xs"), kind="push"),
            ),
            html.P(report.left_out.get(field) or f"{ANSWERS[field].title}: {as_typed(terms)}", className="prose"),
            kind="tight finding",
        )
        for field, terms in given.items()
    ]


@callback(
    Output("audit", "children"),
    Input("audit-version", "data"),
    State("recording-id", "data"),
    prevent_initial_call=False,
)
@rule("view", recording="recording_id")
def fill(version: str, recording_id: str) -> list[Any]:
    can_manage = services().recordings.get(actor(), recording_id).can_manage
    findings = [_finding(finding, can_manage) for finding in services().audits.get(actor(), recording_id)]
    left_out = _left_out(report_of(recording_id), can_manage)
    clean = row(badge("Clean", "good"), muted(f"The audit found nothing to report{' in the rest' * bool(left_out)}."))
    return [*left_out, *(findings or [html.Div(clean, className="finding")])]


@callback(Input({"leave-out": ALL}, "n_clicks"), Input({"put-back": ALL}, "n_clicks"), State("recording-id", "data"))
@rule("view", recording="recording_id")
def leave_out(clicks: list[int | None], undos: list[int | None], recording_id: str) -> None:
    if not (source := pressed()):
        return
    if "leave-out" in source:
        services().audits.leave_out(actor(), recording_id, source["leave-out"])
    else:
        services().audits.put_back(actor(), recording_id, source["put-back"])
    watch()
