"""Time every view, export and job of a run, through each interface that offers it, and print Markdown tables.

    python benchmarks/views.py [--seed S] [--all] [--sizes paper trials neurons] [--parts views exports jobs]

The recordings are simulated. A page's downloads are links to the REST routes, so those stand for both. Commands include
the start of Python and, where they need a result, a fit of 10 draws. At the larger sizes, a job that takes over 6 s in
Python is timed through the other interfaces only with --all.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from clicks import click
from clients import Rest, browser_page
from playwright.sync_api import Page
from servers import COFIRE, Server, timed, wait_until
from sqlalchemy import delete

from cofire.app.exports.bundle import write_bundle
from cofire.app.exports.files import FIGURE_FORMATS, figure_file, run_files
from cofire.app.figures import FIGURES
from cofire.app.figures.chart import Empty
from cofire.app.figures.screen import to_screen
from cofire.app.figures.study import Study
from cofire.app.services.kinds import KINDS
from cofire.app.view import View
from cofire.core import fit
from cofire.core.checks.catalogue import Subject, parse_check
from cofire.core.compare import compare
from cofire.core.findings.evidence import evidence_cards
from cofire.core.findings.power import analyse_power
from cofire.core.outputs import write_arrays, write_outputs
from cofire.core.progress import silent
from cofire.core.readers import native
from cofire.core.simulate import DEMO, simulate
from cofire.worker.store.tables import JobRow

SIZES = {
    "paper": DEMO,
    "trials": replace(DEMO, repeats=120),
    "neurons": replace(DEMO, neurons=630, sizes=(20,) * 25, switchers=10),
}
# Short fits of the models that have figures of their own.
OTHER_MODELS = (
    {"model": "poisson", "by": "overall"},
    {"model": "multifactor"},
    {"model": "vector"},
    {"model": "block"},
    {"model": "profile", "preset": "paper"},
    {"model": "hierarchical", "preset": "paper"},
)
SHORT = {"chains": 2, "draws": 10}
SLOW_SECONDS = 6

Timing = tuple[str, str, str, float]  # the table's row and interface, the item, and its seconds


class Bench:
    """One recording with its default run, at hand through every interface."""

    def __init__(self, server: Server, page: Page, size: str, seed: int, thorough: bool) -> None:
        self.server, self.page, self.rest, self.thorough = server, page, Rest(server), thorough
        self.recording = simulate(SIZES[size], seed).recording
        self.folder, self.recording_id = Path(tempfile.mkdtemp(dir=server.folder)), server.recording(self.recording)
        native.write(self.recording, self.folder / "data.npz")
        self.run = server.run(self.recording_id)
        self.others = [server.run(self.recording_id, **settings, **SHORT) for settings in OTHER_MODELS]
        study = self.study(self.run)
        self.result, self.group = study.result, study.result.neuron[study.members(1)[:10]].tolist()
        self.view = View(neuron=tuple(self.group[:2]))

    def study(self, run: str) -> Study:
        """With nothing derived yet."""
        return Study(self.server.services.runs.result(self.server.actor, run), self.recording)

    def figures(self) -> Iterator[tuple[str, str, Callable[[], Any]]]:
        """Each figure once, with the first run that can draw it."""
        left = dict(FIGURES)
        for run in (self.run, *self.others):
            probe, study = self.study(run), self.study(run)
            for name, entry in [pair for pair in left.items() if pair[1].applies(probe)]:
                with suppress(Empty):
                    entry.draw(probe, self.view)
                    del left[name]
                    yield name, run, partial(entry.draw, study, self.view)
        if left:
            print(f"Not drawn for these data: {', '.join(left)}", flush=True)

    def fetch(self, run: str, path: str) -> float:
        return timed(lambda: self.rest.download(f"/runs/{run}/{path}?{self.view.query('neuron')}"))

    def open(self, run: str) -> None:
        self.page.goto(f"{self.server.url}/runs/{run}?tab=progress")
        self.page.wait_for_selector("[data-name=coclustering][aria-busy=false]")

    def views(self) -> Iterator[Timing]:
        self.open(self.run)
        for tab in self.page.locator(".tabs > a").all_inner_texts()[::-1]:
            if tab not in ("Evidence", "Further tests", "Export"):  # they wait for jobs
                yield "A tab, first visit", "page", tab, click(self.page, f".tabs >> text={tab}") / 1000
        for run, settings in zip(self.others, OTHER_MODELS, strict=True):
            self.open(run)
            yield "Another model's tab", "page", settings["model"], click(self.page, ".tabs >> text=Model") / 1000
        for name, run, draw in self.figures():
            yield "A figure for the screen", "REST", name, self.fetch(run, f"figures/{name}.json")
            yield "A figure for the screen", "Python", name, timed(lambda d=draw: json.dumps(to_screen(d())))

    def exports(self) -> Iterator[Timing]:
        for name, run, draw in self.figures():
            for suffix in FIGURE_FORMATS:
                row = f"A figure as {suffix.upper()}"
                yield row, "REST", name, self.fetch(run, f"figures/{name}.{suffix}")
                yield row, "Python", name, timed(lambda d=draw, s=suffix: figure_file(d(), s))
        files = run_files(self.study(self.run), View())
        for name, make in (files | {"result.npz": partial(write_arrays, self.result, self.folder / "r.npz")}).items():
            row = "A table as CSV, or the summary" if name.endswith((".csv", ".json")) else name
            yield row, "REST", name, self.fetch(self.run, f"files/{name}")
            yield row, "Python", name, timed(make)

    def jobs(self) -> Iterator[Timing]:
        other = self.study(self.others[0]).result
        for name, result in (("first", self.result), ("second", other)):
            write_outputs(result, self.folder / name)
        subject = Subject(self.recording, self.result.settings, lambda: self.result, silent, None)
        evidence, group = partial(evidence_cards, self.recording, self.result), {"neurons": self.group}
        bundle = partial(write_bundle, self.study(self.run), evidence, self.folder, "")

        def check(kind: str, query: str, *words: str, **arguments: Any) -> dict[str, Any]:
            press = "text=Compare models" if kind == "held-out" else ""
            return {
                "Python": partial(timed, partial(parse_check(kind, arguments).run, subject)),
                "REST": partial(self.request, kind, arguments),
                "page": partial(self.visit, f"tab=checks&{query}", f"#finding-{kind}", press),
                "CLI": partial(self.command, "check", kind, "data.npz", *words),
            }

        jobs = {
            "Evidence cards": {
                "Python": partial(timed, evidence),
                "REST": partial(self.request, "evidence"),
                "page": partial(self.visit, "tab=evidence", "#evidence-1"),
            },
            "Report and bundle, with the cards": {
                "Python": partial(timed, bundle),
                "REST": partial(self.request, "bundle"),
                "page": partial(self.visit, "tab=export", "text=Download the bundle"),
                "CLI": partial(self.command, "fit", "data.npz", "--out", "out", "--report", "--draws=10"),
            },
            "Power": {
                "Python": partial(timed, partial(analyse_power, self.recording)),
                "REST": partial(self.request, "power"),
                "page": partial(self.visit, "", "[data-name=power]", "#power-start"),
            },
            "Tuning": check("tuning", "test=tuning", "--draws=10"),
            "Interactions of 10": check(
                "interactions", "test=interactions&cluster=1", f"--neurons={','.join(self.group)}", **group
            ),
            "Predictive checks": check("predictive", "test=prediction", "--draws=10"),
            "Held-out trials": check("held-out", "test=prediction"),
            "Compare": {
                "Python": partial(timed, partial(compare, self.result, other)),
                "page": partial(self.visit, f"tab=compare&other=run:{self.others[0]}", ".stats"),
                "CLI": partial(self.command, "compare", "first", "second"),
            },
        }
        for row, interfaces in jobs.items():
            for interface, measure in interfaces.items():
                with self.server.services.store.write() as session:  # or a job would be found done
                    session.execute(delete(JobRow).where(JobRow.name.in_(KINDS)))
                yield row, interface, row, (seconds := measure())
                if interface == "Python" and seconds > SLOW_SECONDS and not self.thorough:
                    break

    def request(self, kind: str, arguments: dict[str, Any] | None = None) -> float:
        owner = f"/recordings/{self.recording_id}" if kind == "power" else f"/runs/{self.run}"
        start = partial(self.rest.post, f"{owner}/jobs/{kind}", arguments=arguments or {})
        return timed(lambda: self.rest.wait(f"/jobs/{start()['id']}"))

    def visit(self, query: str, answer: str, press: str = "") -> float:
        """From the move to a view of the run, or from pressing its button, until the answer is on the page."""
        if query:
            self.open(self.run)
            start = partial(self.page.evaluate, "(query) => cofire.go(`?${query}`)", query)
        else:
            start = partial(self.page.goto, f"{self.server.url}/recordings/{self.recording_id}")
        if press:
            start()
            self.page.wait_for_selector(press)
            self.page.wait_for_function("!document.querySelector('progress')")
            start = partial(self.page.click, press)
        seconds = timed(lambda: (start(), wait_until(self.page.locator(answer).count, 600)))
        self.page.goto("about:blank")
        return seconds

    def command(self, *words: str) -> float:
        return timed(lambda: subprocess.run([*COFIRE, *words], cwd=self.folder, check=True, capture_output=True))


def print_table(part: str, found: dict[str, list[Timing]]) -> None:
    """A column for each size. A row of many items gives their median, and the slowest with its name."""
    rows: dict[tuple[str, str], dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for size, timings in found.items():
        for row, interface, item, seconds in timings:
            rows[row, interface][size][item] = seconds

    def cell(items: dict[str, float]) -> str:
        if len(items) < 2:
            return "".join(f"{seconds:.2f}" for seconds in items.values()) or "–"
        slowest = max(items, key=items.__getitem__)
        return f"{statistics.median(items.values()):.2f}; {items[slowest]:.2f} ({slowest})"

    print(f"\n| {part.capitalize()}, in seconds | Through | {' | '.join(found)} |\n{'|---' * (2 + len(found))}|")
    for row in dict.fromkeys(row for row, _ in rows):
        own = {interface: sizes for (its, interface), sizes in rows.items() if its == row}
        alone = all(len(items) == 1 for sizes in own.values() for items in sizes.values())
        for interfaces in [list(own)] if alone else [[interface] for interface in own]:
            cells = (" / ".join(cell(own[interface][size]) for interface in interfaces) for size in found)
            print(f"| {row} | {' / '.join(interfaces)} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--parts", nargs="+", choices=(parts := ("views", "exports", "jobs")), default=parts)
    args = parser.parse_args()
    tiny = simulate(replace(DEMO, neurons=12, sizes=(5,), switchers=0), args.seed).recording
    for settings in ({}, *OTHER_MODELS):  # so that no timing holds a compilation
        fit(tiny, **settings, **SHORT)
    found: dict[str, dict[str, list[Timing]]] = defaultdict(dict)
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, browser_page() as page:
        for size in args.sizes:
            bench = Bench(server, page, size, args.seed, args.all or size == "paper")
            for part in args.parts:
                found[part][" × ".join(map(str, bench.recording.counts.shape))] = list(getattr(bench, part)())
    for part, timings in found.items():
        print_table(part, timings)
    print(f"\nSeed {args.seed}; {time.perf_counter() - began:.0f} s in all; load average {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
