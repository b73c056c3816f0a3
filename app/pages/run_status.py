"""A run's state in a word, and lists of runs."""

from collections.abc import Sequence

from dash import html

from cofire.app.pages.parts import ago, badge, link, table
from cofire.app.services.infos import RunInfo
from cofire.app.wording import background_limit
from cofire.core.models import MODELS
from cofire.core.settings import applicable, parse_settings
from cofire.core.stored_settings import from_stored, to_stored

WORDS = {
    "queued": ("Waiting", "busy"),
    "running": ("Still sampling", "busy"),
    "failed": ("Failed", "bad"),
    "cancelled": ("Cancelled", "plain"),
    "converged": ("Converged", "good"),
    "cannot tell": ("These data cannot tell", "warn"),
    "not converged": ("Not converged", "warn"),
}


def status(run: RunInfo) -> tuple[str, str]:
    """The words and their tone."""
    return WORDS.get(
        run.verdict.get("status", "") if run.state == "done" and run.verdict else run.state, ("Done", "good")
    )


def described(run: RunInfo) -> str:
    """The model and the scope, unless the name says them, and whatever else differs from the defaults."""
    if not run.settings:
        return "Cannot be read"
    settings = from_stored(run.settings)
    usual = to_stored(parse_settings({"model": settings.model, "preset": settings.preset})) | {"preset": "default"}
    changed = {name: value for name, value in to_stored(settings).items() if name != "by" and value != usual[name]}
    limit = changed.pop("population", None)
    others = [f"{name} {', '.join(value) if isinstance(value, list) else value}" for name, value in changed.items()]
    if limit and "population" in applicable(settings.model) and settings.preset != "paper":
        others.append(f"background: {background_limit(limit).lower()}")
    kind = f"{MODELS[settings.model].title}, {settings.scope}"
    return " · ".join([kind] * (kind != run.name) + others) or (
        "Otherwise the defaults" if settings.by != usual["by"] else "Default settings"
    )


def run_table(runs: Sequence[RunInfo], with_recording: bool = False) -> html.Div:
    rows = [
        [
            link(run.name, f"/runs/{run.id}"),
            *[run.recording_name] * with_recording,
            described(run),
            badge(*status(run)),
            ago(run.created),
        ]
        for run in runs
    ]
    return table(["Name", *["Recording"] * with_recording, "Settings", "Verdict", "Started"], rows)
