"""What a tab is drawn from."""

import json
import time
from functools import cached_property
from typing import Any
from zlib import crc32

from dash import ALL, Input, State, ctx, html, set_props

from cofire.app.figures import FIGURES
from cofire.app.figures.study import Study
from cofire.app.pages.context import callback, services
from cofire.app.pages.parts import button, download, figure, notice, progress, row, stack
from cofire.app.pages.widgets import Figure
from cofire.app.server.guard import actor, rule
from cofire.app.server.studies import study_of
from cofire.app.services.infos import JobInfo, RunInfo
from cofire.app.view import View


class Scene:
    """A run and the view of it."""

    def __init__(self, run: RunInfo, view: View) -> None:
        self.run, self.view, self.ready = run, view, run.version is not None
        self.waiting = False  # if set, the tab is drawn again shortly

    @cached_property
    def study(self) -> Study:
        return study_of(self.run)

    def figure(self, name: str, height: int = 230, **changes: Any) -> Figure | None:
        """A row of `FIGURES`, if it applies to this run, for the view with these changes."""
        entry = FIGURES[name]
        if not entry.applies(self.study):
            return None
        state = crc32(f"{self.run.version} {self.study.names}".encode())
        query = f"{self.view.model_copy(update=changes).query(*entry.fields)}&v={state}"
        return figure(f"/runs/{self.run.id}", name, height, query)

    def download(self, text: str, name: str) -> html.A:
        """A link to one of the run's files, at the view's cut-offs."""
        return download(text, f"/api/v1/runs/{self.run.id}/files/{name}?{self.view.query('together', 'apart', 'size')}")

    def job(self, kind: str, **arguments: Any) -> JobInfo:
        """The job of this kind on the run, begun if need be. The tab is drawn again until it has ended."""
        job = services().jobs.request(actor(), kind, run=self.run.id, arguments=arguments)
        self.waiting |= job.state in ("queued", "running")
        return job


def unfinished(job: JobInfo, **arguments: Any) -> Any:
    """What to show for a job that has no output yet."""
    if job.state == "failed":
        return stack(
            notice(job.error, "bad"),
            row(button("Try again", {"start-job": job.kind, "arguments": json.dumps(arguments)})),
        )
    return progress(job.progress, job.doing or "Waiting for a worker")


@callback(Input({"start-job": ALL, "arguments": ALL}, "n_clicks"), State("run-id", "data"))
@rule("view", run="run_id")
def start_job(clicks: list[int | None], run_id: str) -> None:
    if any(clicks):
        kind, arguments = ctx.triggered_id["start-job"], json.loads(ctx.triggered_id["arguments"])
        services().jobs.request(actor(), kind, run=run_id, arguments=arguments, retry=True)
        redraw()


def redraw() -> None:
    """From a callback, have the tab drawn again."""
    set_props("run-changed", {"data": time.time()})
