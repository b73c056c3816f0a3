"""Everything to take away: the bundle, the methods, and each table and array."""

from typing import Any
from zlib import crc32

import dash_mantine_components as dmc
from dash import html

from cofire.app.exports.methods import command, methods
from cofire.app.pages.parts import card, download, muted, row, stack
from cofire.app.pages.scene import Scene, unfinished
from cofire.app.rankings import RANKINGS, offered


def sections(scene: Scene) -> list[Any]:
    run, study = scene.run, scene.study
    query = scene.view.query("together", "apart", "size")

    def ours(text: str, name: str) -> html.A:
        return download(text, f"/runs/{run.id}/export/{name}?{query}")

    def standard(text: str, name: str) -> html.A:
        return download(text, f"/api/v1/runs/{run.id}/files/{name}")

    lists = [ours(RANKINGS[name][0], f"{name}.csv") for name in offered(study)]
    pieces = card(
        _group(
            "Tables",
            "All in one workbook, or each as CSV.",
            ours("Workbook (XLSX)", "tables.xlsx"),
            standard("Membership", "membership.csv"),
            ours("Clusters", "clusters.csv"),
            *lists,
        ),
        _group(
            "Results",
            "Every matrix for Python or MATLAB, and the draws for ArviZ.",
            standard("NumPy (NPZ)", "result.npz"),
            ours("MATLAB (MAT)", "result.mat"),
            ours("ArviZ (NetCDF)", "result.nc"),
            standard("Summary (JSON)", "summary.json"),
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
    run = scene.run
    arguments: dict[str, Any] = {}
    job = scene.job("evidence")
    if job.output:  # the cards take longer than all the rest, so they are made once and handed on
        named = run.model_dump_json(include={"name", "recording_name", "notes", "clusters"})
        arguments = job.output | {"annotations": crc32(named.encode())}
        job = scene.job("bundle", **arguments)
    about = stack(
        html.H2("Everything in one bundle"),
        muted(
            "A report that opens anywhere, figures, tables, methods, the data, and the command that reproduces the run."
        ),
        kind="tight",
    )
    if job.state != "done":
        return card(about, unfinished(job, **arguments))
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
