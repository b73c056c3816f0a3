"""A run's tables, and the workbook that holds them all."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cofire.app.figures.study import Study
from cofire.app.rankings import RANKINGS, offered
from cofire.app.view import View
from cofire.core.census import cluster_verdicts
from cofire.core.findings.cards import Card
from cofire.core.outputs import Table, membership_table
from cofire.core.result import Result

MOST_ROWS = 20_000  # of a list, where all tables go together; by itself each is complete
ALL_ROWS = 10**9


def cluster_table(study: Study) -> Table:
    members, edge = [study.members(cluster) for cluster in study.clusters], study.result.cluster_edge
    verdicts = cluster_verdicts(study.result.cluster_distinct)
    return {
        "cluster": list(study.clusters),
        "name": [study.names.get(cluster, "") for cluster in study.clusters],
        "size": list(map(len, members)),
        "mean probability": [round(float(study.result.probability[who].mean()), 3) for who in members],
        "neurons": [", ".join(study.result.neuron[who]) for who in members],
        "note": [study.notes.get(cluster, "") for cluster in study.clusters],
        "verdict": [verdicts.get(cluster) for cluster in study.clusters],
        "log odds of an edge": [None] * len(members) if edge is None else edge.astype(float).round(2).tolist(),
    }


def strength_table(result: Result, strength: np.ndarray, interval: np.ndarray) -> Table:
    """A row per cluster, condition and bin. Bins count from 1."""
    cluster, condition, bin_ = np.indices(strength.shape).reshape(3, -1)
    values = np.c_[strength.ravel(), interval.reshape(-1, 2)].astype(float).round(3)
    verdicts = cluster_verdicts(result.cluster_distinct)
    return {
        "cluster": (cluster + 1).tolist(),
        "verdict": [verdicts[number] for number in (cluster + 1).tolist()],
        "condition": result.condition[condition].tolist(),
        "bin": (bin_ + 1).tolist(),
        **dict(zip(("strength", "low", "high"), values.T.tolist(), strict=True)),
    }


def evidence_table(cards: Sequence[Card]) -> Table:
    rows = [(card.cluster, *check) for card in cards for check in card.checks]
    return {name: [row[place] for row in rows] for place, name in enumerate(("cluster", "check", "outcome", "detail"))}


def whole_list(study: Study, view: View, name: str) -> Table:
    return RANKINGS[name][1](study, view, ALL_ROWS).table(study)


def plain_tables(study: Study) -> dict[str, Callable[[], Table]]:
    """By name, what makes each table that depends on the result alone."""
    result = study.result
    tables: dict[str, Callable[[], Table]] = {
        "membership": partial(membership_table, result, study.recording.metadata),
        "clusters": partial(cluster_table, study),
    }
    if result.cell_strength is not None and result.cell_strength_interval is not None:
        tables["strength"] = partial(strength_table, result, result.cell_strength, result.cell_strength_interval)
    return tables


def all_tables(study: Study, view: View, cards: Sequence[Card] = ()) -> dict[str, Table]:
    """By name, which says so if a list was cut short."""
    tables = {name: table() for name, table in plain_tables(study).items()}
    for name in offered(study):
        ranking = RANKINGS[name][1](study, view, MOST_ROWS)
        tables[name + f"-first-{MOST_ROWS}" * (ranking.total > MOST_ROWS)] = ranking.table(study)
    return tables | ({"evidence": evidence_table(cards)} if cards else {})


def to_xlsx(tables: dict[str, Table]) -> bytes:
    """Text is written as text, so that no ID turns into a formula, a link, a date or a number."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (heading, values) in enumerate(table.items()):
                sheet.write_string(0, column, heading, bold)
                sheet.set_column(column, column, min(max(len(str(one)) for one in (heading, *values[:50])) + 2, 60))
                for row, value in enumerate(values, 1):
                    (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value)
    return file.getvalue()
