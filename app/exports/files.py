"""A run's downloads by name, and a figure's by format."""

from collections.abc import Callable, Sequence
from functools import partial

from cofire.app.exports.arrays import to_mat, to_netcdf
from cofire.app.exports.tables import all_tables, evidence_table, plain_tables, to_xlsx, whole_list
from cofire.app.figures.chart import Chart, numbers
from cofire.app.figures.study import Study
from cofire.app.rankings import offered
from cofire.app.view import View
from cofire.core.findings.cards import Card
from cofire.core.outputs import Table, summary_json, to_csv

FIGURE_FORMATS = ("svg", "pdf", "png", "csv")


def run_files(study: Study, view: View, cards: Sequence[Card] = ()) -> dict[str, Callable[[], bytes]]:
    """By name, the function that makes each file, apart from result.npz. The lists take the view's cut-offs."""
    result = study.result
    tables: dict[str, Callable[[], Table]] = {
        **plain_tables(study),
        **{name: partial(whole_list, study, view, name) for name in offered(study)},
        **({"evidence": partial(evidence_table, cards)} if cards else {}),
    }
    return {
        **{f"{name}.csv": partial(_csv, table) for name, table in tables.items()},
        "tables.xlsx": lambda: to_xlsx(all_tables(study, view, cards)),
        "summary.json": partial(summary_json, result),
        "result.mat": partial(to_mat, result),
        "result.nc": partial(to_netcdf, result),
    }


def figure_file(chart: Chart, suffix: str) -> bytes:
    if suffix == "csv":
        return _csv(partial(numbers, chart))
    from cofire.app.figures.paper import to_paper

    return to_paper(chart, [suffix])[0]


def _csv(table: Callable[[], Table]) -> bytes:
    return to_csv(table()).encode()
