"""A finished run with its recording, and what the views derive from them, computed once."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from cofire.app.figures.seriation import seriate
from cofire.app.figures.values import condition_names, mean_rates
from cofire.app.overview import cluster_noun
from cofire.app.view import View
from cofire.core.findings.decoding import Decoding, decoding_groups
from cofire.core.findings.groups import Group, stable_groups
from cofire.core.findings.pairs import Tally, tally_cells
from cofire.core.findings.shared import standard_residuals
from cofire.core.findings.switches import Switch, sure_switches
from cofire.core.posterior.coclustering import APART, coclustering
from cofire.core.recording import Recording
from cofire.core.result import EXCLUDED, Result, blank
from cofire.worker.store.cache import Cache

FEW = 80  # neurons; so many are all shown

Cell = tuple[int, int]


class Study:
    """Neurons are given by position, and cells by their place in the result's grid, both from 0."""

    def __init__(self, result: Result, recording: Recording) -> None:
        self.result, self.recording = result, recording
        self.annotate({})
        self.ids: list[str] = result.neuron.tolist()
        self.clusters = range(1, int(result.cluster.max()) + 1)
        self.stretches = [k for k in self.clusters if cluster_noun(result, k) == "stretch"]
        self.blocks = [k for k in self.clusters if k not in self.stretches]  # groups, or clusters with no verdict
        self.noun = "profile" if recording.is_profiles else "neuron"
        self.cells = result.grid[0] * result.grid[1]
        self._position = {neuron: place for place, neuron in enumerate(self.ids)}
        self._tallies, self._groups = Cache[Tally](2), Cache[list[Group]](8)
        self._decodings, self._tiles = Cache[Decoding](8), Cache[np.ndarray](8)

    def annotate(self, clusters: Mapping[Any, Mapping[str, str]]) -> None:
        """Take the names and notes that users gave the clusters, by number."""
        self.names = {int(number): entry["name"] for number, entry in clusters.items()}
        self.notes = {int(number): entry["note"] for number, entry in clusters.items()}

    def name(self, cluster: int) -> str:
        """It holds the verdict: "Group 1", "Stretch 2 · its name", or "Cluster 3" where there is none."""
        if cluster < 1:
            return "Alone" if cluster == 0 else "Excluded"
        title = self.title(cluster)
        return title[0].upper() + title[1:]

    def title(self, cluster: int) -> str:
        """A cluster's `name` within a sentence."""
        given = self.names.get(cluster)
        return f"{cluster_noun(self.result, cluster)} {cluster}" + f" · {given}" * bool(given)

    def tick(self, cluster: int) -> str:
        """A cluster's `name` on an axis: G1, S2 or 3."""
        return {"group": "G", "stretch": "S", "cluster": ""}[cluster_noun(self.result, cluster)] + str(cluster)

    def place(self, neuron: int) -> str:
        """The `name` of a neuron's cluster, or else "Alone", "Unsure" or "Excluded"."""
        return "Unsure" if self.status[neuron] == "unsure" else self.name(int(self.result.cluster[neuron]))

    @cached_property
    def status(self) -> np.ndarray:
        return self.result.status

    def members(self, cluster: int) -> np.ndarray:
        """The surest first."""
        return self._by_cluster[self.result.cluster[self._by_cluster] == cluster]

    @cached_property
    def smooth_loading(self) -> np.ndarray:
        """Neuron x factor: on the background and the stretches, or on an older run's population factor."""
        result = self.result
        if result.background_loading is None or result.cluster_loading is None:
            return np.c_[result.extras.get("population_loading", np.zeros((len(self.ids), 0)))]
        return np.c_[result.background_loading, result.cluster_loading[:, np.array(self.stretches, int) - 1]]

    @cached_property
    def map_order(self) -> np.ndarray:
        """The analysed neurons: block by block, each by its loadings, and then the rest along their gradients."""
        blocks = [self.members(cluster) for cluster in self.blocks]
        blocks = [block[np.argsort(-self.result.loading[block], kind="stable")] for block in blocks]
        rest = self._by_cluster[~np.isin(self.result.cluster[self._by_cluster], self.blocks)]
        return np.concatenate([*blocks, rest[seriate(np.nan_to_num(self.smooth_loading[rest]))]])

    def selected(self, view: View) -> list[int]:
        return [self._position[neuron] for neuron in view.neuron if neuron in self._position]

    def cluster(self, view: View) -> int | None:
        """The selected cluster, else that of the first selected neuron, else the largest."""
        wishes = [view.cluster, *self.result.cluster[self.selected(view)].tolist(), 1]
        return next((cluster for cluster in wishes if cluster in self.clusters), None)

    def cell(self, view: View) -> Cell | None:
        """The selected cell. A pooled axis needs no choice."""
        rows, columns = self.result.grid
        condition, bin_ = view.condition if rows > 1 else 1, view.bin if columns > 1 else 1
        chosen = self.cells > 1 and condition and bin_ and condition <= rows and bin_ <= columns
        return (condition - 1, bin_ - 1) if chosen and condition and bin_ else None

    @cached_property
    def grid_names(self) -> tuple[list[str], list[str]]:
        rows, columns = self.result.grid
        conditions = condition_names(self.recording) if rows > 1 else ["all"]
        return conditions, [str(bin_ + 1) for bin_ in range(columns)] if columns > 1 else ["all"]

    def cell_name(self, cell: Cell | None) -> str:
        parts = zip(("condition", "bin"), self.grid_names, cell or (), strict=False)
        return ", ".join(f"{word} {names[place]}" for word, names, place in parts if len(names) > 1) or "all cells"

    def entries(self, cell: Cell | None) -> tuple[np.ndarray, np.ndarray]:
        """The trials and the bins of a cell, or all of them."""
        (rows, columns), (_, trials, bins) = self.result.grid, self.recording.counts.shape
        return (
            np.flatnonzero(self.recording.condition_index == cell[0]) if cell and rows > 1 else np.arange(trials),
            np.array([cell[1]]) if cell and columns > 1 else np.arange(bins),
        )

    @cached_property
    def residuals(self) -> np.ndarray:
        """Neuron x trial x bin in standard deviations, NaN where missing. Drift and artefacts are still in them."""
        return standard_residuals(self.recording, self.result.settings.covariates)

    @cached_property
    def rates(self) -> np.ndarray:
        """Neuron x condition x bin."""
        return mean_rates(self.recording)

    @cached_property
    def switches(self) -> dict[int, Switch]:
        """By neuron, the most often away first."""
        return {switch.neuron: switch for switch in sure_switches(self.result)}

    @cached_property
    def _by_cluster(self) -> np.ndarray:
        """Lone neurons come last, and of them the doubtful ones first, next to the clusters that they may belong to."""
        result, inside = self.result, self.result.cluster > 0
        doubt = np.where(inside, -result.probability.round(1), result.probability.round(2))
        order = np.lexsort((-np.nan_to_num(result.loading), doubt, np.where(inside, result.cluster, len(inside))))
        return order[result.cluster[order] != EXCLUDED]

    @cached_property
    def _for_heatmaps(self) -> np.ndarray:
        """A neuron that switches stands amid its cluster, where its leaving cuts a cross and not just an edge."""
        order = self._by_cluster
        place, clusters = np.arange(len(order), dtype=float), self.result.cluster[order]
        for neuron in self.switches:
            if home := self.result.cluster[neuron]:
                place[order == neuron] = np.flatnonzero(clusters == home).mean()
        return order[np.argsort(place, kind="stable")]

    @cached_property
    def sociable(self) -> np.ndarray | None:
        """Per neuron, whether it may have a partner. None if leaving out the others would gain little."""
        may = ((self.result.coclustering > APART).sum(axis=1) > 1) | (self.result.cell_cluster > 0).any(axis=(0, 1))
        return may if len(self._by_cluster) > FEW and 1 < may.sum() < 0.8 * len(self._by_cluster) else None

    def shown(self, view: View, most: int) -> np.ndarray:
        """The analysed neurons in the view's order. Of more than `most`, those that tell the most are kept."""
        order, cluster, selected = self._for_heatmaps, self.result.cluster, np.array(self.selected(view), int)
        if view.among != "all" and self.sociable is not None:
            order = order[self.sociable[order] | np.isin(order, selected)]
        if view.order == "id":
            order = np.sort(order)
        elif view.order in self.recording.metadata:
            order = order[np.argsort(self.recording.metadata[view.order][order], kind="stable")]
        if len(order) <= most:
            return order
        switchers = np.array(list(self.switches)[: most // 8], int)
        ranks = [selected, switchers, order[cluster[order] > 0]] + [order] * (not self.clusters)
        if view.cluster in self.clusters:
            ranks = [selected, self.members(view.cluster or 0)]
        kept = np.zeros(len(cluster), bool)
        for rank in ranks:
            new = rank[~kept[rank]]
            kept[new[np.linspace(0, len(new) - 1, min(len(new), most - kept.sum())).astype(int)]] = True
        return order[kept[order]]

    def coclustering(self, neurons: np.ndarray, cell: Cell | None) -> np.ndarray:
        if cell is None:
            return self.result.coclustering[np.ix_(neurons, neurons)]
        analysed = self.result.cell_cluster[cell][neurons] != EXCLUDED
        return blank(coclustering(self.result.cell_draws[:, cell[0], cell[1]][:, neurons]), analysed)

    def tiles(self, neurons: np.ndarray) -> np.ndarray:
        """Condition x bin x neuron x neuron."""
        rows, columns = map(range, self.result.grid)
        return self._tiles.get(
            neurons.tobytes(), lambda: np.array([[self.coclustering(neurons, (c, b)) for b in columns] for c in rows])
        )

    def tally(self, together: float, apart: float) -> Tally:
        return self._tallies.get((together, apart), lambda: tally_cells(self.result, together, apart))

    def groups(self, together: float, apart: float) -> list[Group]:
        return self._groups.get(
            together, lambda: stable_groups(self.result, self.tally(together, apart).mean, together)
        )

    def decoding(self, size: int) -> Decoding:
        return self._decodings.get(size, lambda: decoding_groups(self.result.correlation, size))
