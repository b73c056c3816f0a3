"""A card's job that waits for a click, and then shows its progress, its error or its output in place."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dash import Input, Output, ctx, html

from cofire.app.pages.context import services
from cofire.app.pages.parts import button, muted, notice, progress, row, stack
from cofire.app.pages.widgets import Poll
from cofire.app.server.guard import actor
from cofire.app.services.infos import JobInfo

PACE = 100  # milliseconds between two looks at the job


class OnRequest(NamedTuple):
    """The page declares the callback, with `dependencies`, its own access rule and a call of `follow`.

    `about` is the job's subject: `run=` or `recording=` and an id.
    """

    kind: str  # of job; the components' ids begin with it
    start: str  # the button's words
    hint: str  # beside the button
    show: Callable[[JobInfo], Any]  # for a job that is done

    def layout(self, about: dict[str, Any]) -> list[Any]:
        job, kind = services().jobs.find(actor(), self.kind, **about), self.kind
        ask = row(button(self.start, f"{kind}-start"), muted(self.hint), id=f"{kind}-ask", hidden=_taken(job))
        return [stack(ask, html.Div(self._found(job), id=f"{kind}-found")), Poll(id=f"{kind}-poll", every=_pace(job))]

    def dependencies(self) -> list[Any]:
        """The callback's first two arguments are the clicks and the tick."""
        return [
            Output(f"{self.kind}-found", "children"),
            Output(f"{self.kind}-ask", "hidden"),
            Output(f"{self.kind}-poll", "answered"),
            Output(f"{self.kind}-poll", "every"),
            Input(f"{self.kind}-start", "n_clicks"),
            Input(f"{self.kind}-poll", "tick"),
        ]

    def follow(self, clicks: int | None, tick: int | None, about: dict[str, Any]) -> tuple[Any, bool, int, int]:
        if clicks and ctx.triggered_id == f"{self.kind}-start":
            services().jobs.request(actor(), self.kind, **about, retry=True)
        job = services().jobs.find(actor(), self.kind, **about)
        return self._found(job), _taken(job), tick or 0, _pace(job)

    def _found(self, job: JobInfo | None) -> Any:
        if job is None:
            return None
        if job.state == "done":
            return self.show(job)
        return notice(job.error, "bad") if job.error else progress(job.progress, job.doing or "Waiting for a worker")


def _taken(job: JobInfo | None) -> bool:
    return job is not None and job.state != "failed"


def _pace(job: JobInfo | None) -> int:
    return PACE if job and job.state in ("queued", "running") else 0
