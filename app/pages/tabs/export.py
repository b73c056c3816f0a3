"""Everything to take away: the bundle, the methods, and each table and array."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from cofire.app.exports.methods import command, methods
from cofire.app.pages.parts import card, download, muted, row, stack
from cofire.app.pages.scene import Scene, unfinished
from cofire.app.rankings import RANKINGS, offered


def sections(scene: Scene) -> list[Any]:
    study = scene.study
    lists = [scene.download(RANKINGS[name][0], f"{name}.csv") for name in offered(study)]
    pieces = card(
        _group(
            "Tables",
            "All in one workbook, or each as CSV.",
            scene.download("Workbook (XLSX)", "tables.xlsx"),
            scene.download("Membership", "membership.csv"),
            scene.download("Clusters", "clusters.csv"),
            *lists,
        ),
        _group(
            "Results",
            "Every matrix for Python or MATLAB, and the draws for ArviZ.",
            scene.download("NumPy (NPZ)", "result.npz"),
            scene.download("MATLAB (MAT)", "result.mat"),
            scene.download("ArviZ (NetCDF)", "result.nc"),
            scene.download("Summary (JSON)", "summary.json"),
        ),
        _group("Figures", "The arrow beside any figure's title gives it as SVG, PDF or PNG, with its numbers."),
        span=5,
    )
    text = card(
        _copyable("Methods", html.P(methods(study), id="methods", className="prose")),
        _copyable("To reproduce", html.Pre(command(study.result), id="command")),
        muted(
            "Run it in the unpacked bundle. With the same versions on the same kind of processor it gives the same "
            "draws."
        ),
        span=7,
    )
    return [_bundle(scene), text, pieces]


def _bundle(scene: Scene) -> html.Section:
    job = scene.job("bundle")
    about = stack(
        html.H2("Everything in one bundle"),
        muted(
            "A report that opens anywhere, figures, tables, methods, the data, and the command that reproduces the run."
        ),
        kind="tight",
    )
    if job.state != "done":
        return card(about, unfinished(job))
    files = f"/api/v1/jobs/{job.id}/files"
    saves = (
        download("Report only (HTML)", f"{files}/report.html"),
        download("Download the bundle (ZIP)", f"{files}/bundle.zip", main=True),
    )
    return card(row(about, row(*saves, kind="push")))


def _group(title: str, about: str, *links: html.A) -> html.Div:
    return stack(stack(html.H2(title), muted(about), kind="tight"), row(*links))


def _copyable(title: str, text: Any) -> html.Div:
    copy = dmc.CopyButton("Copy", value=text.children, copiedChildren="Copied", size="compact-xs", variant="subtle")
    return stack(row(html.H2(title), copy), text)
