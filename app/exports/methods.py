"""The methods paragraph of a run, and the command that repeats it."""

import shlex
from typing import Any

from cofire.app.exports.background import background_sentences, edge_sentences
from cofire.app.figures.study import Study
from cofire.app.wording import meaning
from cofire.core.models import MODELS
from cofire.core.readers.names import counted
from cofire.core.result import Result
from cofire.core.settings import applicable

DATA = "recording.npz"
FEWEST_DRAWS = 10  # that can be asked for; a method that keeps fewer decides its own length
SCOPES = {
    "linked": "Each neuron had a home cluster and could leave it in any condition and bin; both were inferred "
    "together.",
    "overall": "One clustering was fitted to all conditions and bins.",
    "cell": "Each condition and bin was fitted by itself.",
    "condition": "Each condition was fitted by itself.",
    "bin": "Each bin was fitted by itself.",
}
STRENGTHS = (
    "Each cluster had a strength that could differ by bin, by condition or by both, and could be zero; its prior was "
    "the same in every bin."
)
BINDER = "The reported clusters minimise the expected Binder loss."
ESTIMATE = (
    "The clustering of least expected Binder loss was refined until each cluster's members were the neurons with a "
    "probability above 1/2 of being in it. Another neuron was called alone if that had a probability above 1/2, and "
    "otherwise unsure."
)
LINKS = {
    "poisson": "Counts were Poisson with private overdispersion, and each neuron's log rate",
    "binary": "Each bin counted as a spike or none, and each neuron's logit",
}


def command(result: Result) -> str:
    """Every setting is spelled out, and the length is fixed, since the run may have been extended."""
    draws = result.verdict.draws if result.verdict.draws >= FEWEST_DRAWS else None
    values: dict[str, Any] = result.settings.model_dump() | {"draws": draws}
    if not result.sampler and result.settings.model == "block":
        values["population"] = "off"  # the release stored "on", and fitted none
    words = ["cofire", "fit", DATA, "--out", "reproduced"]
    for name in applicable(result.settings.model):
        if values[name] not in (None, ()):
            option = f"--{name.replace('_', '-')}"
            text = ",".join(values[name]) if isinstance(values[name], tuple) else str(values[name])
            words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    return shlex.join(words)


def methods(study: Study) -> str:
    result, settings = study.result, study.result.settings
    entry, paper = MODELS[settings.model], settings.preset == "paper"
    sentences = [_data(study)]
    if not entry.profiles:
        sentences.append(_preparation(study, whitened=not paper))
    how = "as published" if paper else "with its default priors"
    sentences.append(
        f"Clusters were found with the “{entry.title}” {'method' if entry.baseline else 'model'} of cofire "
        f"{result.versions['cofire']}{'' if entry.baseline else ', ' + how} (seed {settings.seed})."
    )
    if not entry.profiles:
        sentences.append(SCOPES[settings.scope if study.cells > 1 else "overall"])
    if result.sampler and settings.scope == "linked" and study.cells > 1:
        sentences.append(STRENGTHS)
    if settings.noise_model == "cluster":
        sentences.append("The neurons of a cluster shared one noise variance.")
    if "basis" in entry.options:
        scale = " on the ranks of the times" * (settings.time_scale == "rank")
        sentences.append(f"Mean profiles had a {settings.basis} basis{scale}.")
    if entry.profiles and not paper:
        sentences.append("Each profile was standardised.")
    if settings.clusters != "auto":
        sentences.append(f"At most {counted(settings.clusters, 'cluster')} were allowed.")
    if not entry.profiles:
        sentences += background_sentences(result)
    if not entry.baseline:
        sentences += [*_refits(result), _sampling(result), meaning(settings), ESTIMATE if result.sampler else BINDER]
    return " ".join([*sentences, *edge_sentences(result), *result.notes])


def _data(study: Study) -> str:
    recording, excluded = study.recording, len(study.result.excluded)
    neurons, trials, bins = recording.counts.shape
    data = "The simulated data" if recording.simulated else "The data"
    left_out = (
        f" Of the neurons, {excluded:,} could not be analysed and {'was' if excluded == 1 else 'were'} excluded."
        * (excluded > 0)
    )
    if recording.is_profiles:
        return f"{data} were {counted(neurons, 'profile')} at {counted(bins, 'time')}.{left_out}"
    width = f" of {1000 * recording.bin_seconds:.4g} ms" if recording.bin_seconds else ""
    design = (
        f"{counted(trials, 'trial')} ({counted(len(recording.conditions), 'condition')}, {counted(bins, 'bin')}{width})"
    )
    return f"{data} were {counted(neurons, 'neuron')} recorded together over {design}.{left_out}"


def _preparation(study: Study, whitened: bool) -> str:
    covariates, model = study.result.settings.covariates, study.result.settings.model
    if model in LINKS:
        effects = f", the linear effect of {', '.join(covariates)}" * bool(covariates)
        return f"{LINKS[model]} had a mean for each condition and bin{effects}, a level per trial and a slow drift."
    steps = ["Counts were square-root transformed, and each" if study.recording.is_counts else "Each"]
    steps.append(" neuron's mean in each condition and bin was removed")
    steps.append(f", as was the linear effect of {', '.join(covariates)}." if covariates else ".")
    if whitened:
        steps.append(" Residuals had their extremes limited, and were whitened across bins and against slow drift.")
    return "".join(steps)


def _refits(result: Result) -> list[str]:
    if result.background_loading is None:
        return []
    return [
        "A chain was a series of independent refits, each to a random 50% to 90% of every condition's trials: "
        "fewer, the more correlation the background and the clusters left unexplained.",
        *["No material rise of the log posterior was found within the refits' kept draws."] * result.converged,
    ]


def _sampling(result: Result) -> str:
    verdict = result.verdict
    ran = (
        f"Markov chain Monte Carlo kept {verdict.draws:,} draws from each of {counted(result.settings.chains, 'chain')}"
    )
    if not verdict.converged:
        return f"{ran}. {verdict.message}"
    r_hat = f", and R-hat was at most {verdict.r_hat:.3f}" if verdict.r_hat else ""
    error = (
        "95% of the pairs with a probability above 0.1 had a Monte Carlo standard error of at most "
        f"{max(verdict.error or 0, 0.001):.3f}"
    )
    return f"{ran}; {error}{r_hat}." + f" {verdict.message}" * (verdict.status == "cannot tell")
