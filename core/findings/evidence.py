"""Would a reviewer believe this cluster? Refits on parts of the data, and tests for the usual artefacts."""

import numpy as np

from cofire.core.audit.detect import duplicates
from cofire.core.background import learn_background
from cofire.core.census import GROUP, STRETCH
from cofire.core.errors import InputError
from cofire.core.findings.cards import Card, Check, has_evidence
from cofire.core.findings.shared import drift_preserving_test, signs, standard_residuals, strongest_trial
from cofire.core.local import fit
from cofire.core.models.factor.model import FactorModel
from cofire.core.panels import contrasts
from cofire.core.prepare import order_is_lost, residuals
from cofire.core.progress import Progress, silent
from cofire.core.recording import Recording
from cofire.core.result import Result
from cofire.core.settings import Settings

RETURNS, STANDS_OUT = 0.5, 0.3  # mean probability within the cluster, and its lead over that with outsiders
SIGNIFICANT, ONE_TRIAL = 0.05, 0.5


def evidence_cards(
    recording: Recording,
    result: Result,
    progress: Progress = silent,
    threads: int | None = None,
) -> list[Card]:
    """One card per cluster. The same run gives the same cards."""
    clusters = [np.flatnonzero(result.cluster == number) for number in range(1, result.cluster.max() + 1)]
    if not clusters or not has_evidence(result.settings):
        return []
    rng = np.random.default_rng([result.settings.seed, 6])

    def refit(step: int, doing: str, part: Recording) -> Result | None:
        def report(done: int, planned: int) -> None:
            progress((step + done / planned) / 5.5, f"Refitting {doing}")

        try:
            return fit(part, result.settings, by="overall", draws=200, refits=4, progress=report, threads=threads)
        except InputError:
            return None

    half, early = _half(recording, rng), _half(recording, None)
    parts = {"one half of the trials": half, "the other half": ~half, "the early trials": early, "the late": ~early}
    refits = [refit(step, doing, recording.select(trials=kept)) for step, (doing, kept) in enumerate(parts.items())]
    spare = _sharing_electrodes(recording, result, clusters)
    sparse = refit(4, "one unit per electrode", recording.select(neurons=~spare)) if spare.any() else None

    values, usable = standard_residuals(recording, result.settings.covariates), result.cluster >= 0
    analysed = recording.select(neurons=usable)
    copies = [(np.flatnonzero(usable)[who], r) for who, r in duplicates(analysed, residuals(analysed))]
    within = " Trials are sorted by condition, so this is within each." * order_is_lost(recording)
    left = _above_background(recording, result.settings.covariates, rng)
    cards = []
    for number, members in enumerate(clusters, 1):
        progress((5 + number / len(clusters) / 2) / 5.5, f"Testing cluster {number}")
        checks = [
            _edge(result, number),
            _returns("Returns in each half", members, refits[:2], ("one half", "the other")),
            _returns("Early and late", members, refits[2:], ("the early trials", "the late"), within),
            _electrodes(recording, members, spare, sparse),
            _held_out(left, members, refits[:2], half, rng),
            _duplicates(result, members, copies),
            _one_trial(values[members]),
        ]
        cards.append(Card(number, checks))
    return cards


def _edge(result: Result, cluster: int) -> Check:
    name = "A group with an edge"
    if result.cluster_distinct is None or result.cluster_edge is None:
        return Check(name, "untested", "This fit had no learned background, which the test for an edge needs.")
    odds = f"The log odds of an edge against a gradient are {result.cluster_edge[cluster - 1]:+.1f}."
    if result.cluster_distinct[cluster - 1]:
        return Check(name, "pass", f"A {GROUP}: loadings drop from its members to the other neurons. {odds}")
    return Check(name, "fail", f"A {STRETCH}: no edge was found between its members and the other neurons. {odds}")


def _above_background(recording: Recording, covariates: tuple[str, ...], rng: np.random.Generator) -> np.ndarray:
    """Neuron x trial x bin: the default model's residuals less their learned background, whatever the run removed."""
    model = FactorModel(recording, Settings.model_validate({"by": "overall", "covariates": covariates}))
    (panel,), values = model.panels, model.residuals.values.copy()
    data = contrasts(recording, model.residuals, panel, rng).data
    background = learn_background(data, model.reach(panel), model.most_dimensions(len(data)), rng)
    left = background.remove(values[panel.neurons].reshape(len(data), -1), rng)
    values[panel.neurons] = left.data.reshape(len(data), *values.shape[1:])
    return values * model.residuals.observed


def _half(recording: Recording, rng: np.random.Generator | None) -> np.ndarray:
    """Half of each condition's trials: at random, or the earlier ones."""
    kept = np.zeros(len(recording.condition), bool)
    for condition in range(len(recording.conditions)):
        trials = np.flatnonzero(recording.condition_index == condition)
        kept[(rng.permutation(trials) if rng else trials)[: (len(trials) + condition % 2) // 2]] = True
    return kept


def _cohesion(refit: Result | None, members: np.ndarray) -> tuple[float, bool] | None:
    """The members' mean pair probability in a refit, and whether they come back as a cluster of their own."""
    if refit is None:
        return None
    rows = np.nan_to_num(refit.coclustering[members])
    inside = float(rows[:, members][~np.eye(len(members), dtype=bool)].mean())
    outside = np.delete(rows, members, axis=1)
    return inside, inside > RETURNS and inside - outside.sum() / max(outside.size, 1) > STANDS_OUT


def _returns(
    name: str, members: np.ndarray, refits: list[Result | None], parts: tuple[str, str], note: str = ""
) -> Check:
    first, second = (_cohesion(refit, members) for refit in refits)
    if not (first and second):
        return Check(name, "doubt", "There are too few trials to fit half of them.")
    detail = f"Mean pair probability {first[0]:.2f} in {parts[0]} and {second[0]:.2f} in {parts[1]}.{note}"
    return Check(name, "pass" if first[1] and second[1] else "doubt", detail)


def _sharing_electrodes(recording: Recording, result: Result, clusters: list[np.ndarray]) -> np.ndarray:
    """The units to leave out so that each cluster keeps only its strongest on each electrode."""
    spare = np.zeros(len(result.neuron), bool)
    for members in clusters if "electrode" in recording.metadata else ():
        seen = set()
        for neuron in members[np.argsort(-np.abs(np.nan_to_num(result.loading[members])), kind="stable")]:
            electrode = recording.metadata["electrode"][neuron].item()
            spare[neuron] = electrode != "" and electrode in seen  # an unknown electrode, "" or NaN, is no match
            seen.add(electrode)
    return spare


def _electrodes(recording: Recording, members: np.ndarray, spare: np.ndarray, refit: Result | None) -> Check:
    name, kept = "One unit per electrode", members[~spare[members]]
    if "electrode" not in recording.metadata:
        return Check(name, "untested", "The recording does not say which electrode each unit is on.")
    if len(kept) == len(members):
        return Check(name, "pass", "No two members share an electrode.")
    found = _cohesion(refit, np.cumsum(~spare)[kept] - 1) if len(kept) > 1 else None
    if found is None:
        return Check(name, "fail", "All its members are on one electrode.")
    detail = f"Mean pair probability {found[0]:.2f} among the {len(kept)} of {len(members)} that remain."
    return Check(name, "pass" if found[1] else "fail", detail)


def _held_out(
    values: np.ndarray, members: np.ndarray, refits: list[Result | None], half: np.ndarray, rng: np.random.Generator
) -> Check:
    """Each half chooses the members and their signs by itself, so the other half has had no say in what is tested."""
    name, tests = "Beats drift on held-out trials", []
    for refit, fitted in zip(refits, (half, ~half), strict=True):
        votes = np.bincount(np.maximum(refit.cluster[members], 0), minlength=2)[1:] if refit else np.zeros(1)
        if refit and votes.max() > 1:
            found = refit.cluster == 1 + votes.argmax()
            signed = values[found] * signs(values[found][:, fitted])[:, None, None]
            tests.append(drift_preserving_test(signed[:, ~fitted], rng))
    if not tests:
        return Check(name, "doubt", "Neither half of the trials finds it, so there is nothing to test on the other.")
    once = " Only one half finds it by itself." * (len(tests) == 1)
    beaten = sum(test.p < SIGNIFICANT for test in tests)
    told = " and ".join(
        f"{test.correlation:z.2f} (null {test.null:z.2f}, p {'=' if test.p > 0.005 else '≤'} {test.p:.3f})"
        for test in tests
    )
    detail = f"Mean correlation above the learned background {told}.{once}"
    return Check(name, "pass" if beaten == len(tests) else "doubt" if beaten else "fail", detail)


def _duplicates(result: Result, members: np.ndarray, copies: list[tuple[np.ndarray, float]]) -> Check:
    name = "More than duplicates"
    inside = [(who, r) for group, r in copies if len(who := np.intersect1d(group, members)) > 1]
    if not inside:
        return Check(name, "pass", "No two members look like one unit counted twice.")
    distinct = len(members) - sum(len(who) - 1 for who, _ in inside)
    told = "; ".join(f"{', '.join(result.neuron[who])} (correlation {r:.2f})" for who, r in inside)
    return Check(name, "doubt" if distinct > 1 else "fail", f"These look like one unit counted more than once: {told}.")


def _one_trial(values: np.ndarray) -> Check:
    trial, share = strongest_trial(values * signs(values)[:, None, None])
    detail = f"The strongest, trial {trial + 1}, carries {share:.0%} of what the members share."
    return Check("More than one trial", "fail" if share > ONE_TRIAL else "pass", detail)
