"""The three sentences, read back and held against the arrays."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cofire.app.overview import finding
from cofire.core import Settings, fit
from cofire.core.posterior.description import DESCRIBED


@pytest.fixture(scope="module")
def fitted(small_recording):
    return fit(small_recording)


def invented(fitted, rng):
    """A result with any mixture of groups, stretches, lone, unsure and excluded neurons, and of variance."""
    sizes = np.sort(rng.integers(2, 600, rng.integers(4)))[::-1]
    alone, unsure, excluded = rng.choice([0, 1, 2, 1500], 3) + np.array([10 * (not len(sizes)), 0, 0])
    cluster = np.repeat([*range(1, len(sizes) + 1), 0, 0, -1], [*sizes, alone, unsure, excluded])
    membership = np.eye(len(sizes) + 2)[np.maximum(cluster, 0)]
    membership[sizes.sum() + alone :, [0, -1]] = 0.4, 0.6
    distinct, dimensions = rng.random(len(sizes)) < 0.6, rng.choice([0, 1, 12])
    parts = (
        rng.random((len(cluster), 4)) * rng.choice([0.002, 1], 4) * [distinct.any(), (~distinct).any(), dimensions, 1]
    )
    parts /= parts.sum(axis=1, keepdims=True)
    parts[cluster < 0] = membership[cluster < 0] = np.nan
    return replace(
        fitted,
        verdict=fitted.verdict._replace(status=rng.choice(["converged", "cannot tell", "not converged"])),
        cluster=cluster,
        membership=membership,
        cluster_distinct=distinct,
        background_loading=np.zeros((len(cluster), dimensions)),
        variance_parts=parts,
    )


def told(pattern, sentence):
    """The number in the place of #, or 0 if the sentence says nothing of the kind."""
    found = re.search(pattern.replace("#", r"(\d[\d,]*)"), sentence)
    return int(found[1].replace(",", "")) if found else 0


@pytest.mark.parametrize("seed", range(10))
def test_every_number_in_the_sentences_is_that_of_the_arrays(fitted, seed):
    rng = np.random.default_rng(seed)
    for result in (invented(fitted, rng) for _ in range(30)):
        answer, variance, others = sentences = finding(result)
        assert all(re.fullmatch(r"[A-Z\d][^.]*\.", sentence) for sentence in sentences)
        assert not re.search(r"\b(0|1 \w+s\b)(?<!1 is)(?!%)", " ".join(sentences).replace(",", "_"))

        distinct, sizes = result.cluster_distinct, np.bincount(result.cluster[result.cluster > 0])[1:]
        assert told("# distinct group", answer) == distinct.sum()
        assert answer.startswith("No distinct groups") == (not distinct.any())
        assert told("holds? (?:all )?#", answer) == sizes[distinct].sum()
        assert told("# stretch", answer) == (~distinct).sum()
        assert told("; #( more)? lie", answer) == sizes[~distinct].sum()
        assert told("# (analysed )?neurons", answer) == np.sum(result.cluster >= 0)
        assert ("not converged" in answer) == (result.verdict.status == "not converged")
        assert (", but" in answer) == (result.verdict.status != "converged")

        shares = 100 * np.nanmean(result.variance_parts, axis=0)
        for place, share in zip(("within groups", "along stretches", "smoothly"), shares, strict=False):
            assert (place in variance) == (share > 0)
            wording = f"% (of the variance is shared )?{place}"
            assert bool(re.search(f"nder 1{wording}", variance)) == (0 < share <= 0.5)
            assert told(f"#{wording}", variance) == max(round(share), share > 0)
        assert told("over # dimension", variance) == result.background_loading.shape[1]

        for pattern, status in (
            ("# neurons? (is|are) alone", "alone"),
            ("# is unsure", "unsure"),
            ("# neurons? could not", "excluded"),
        ):
            assert told(pattern, others) == np.sum(result.status == status)


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"sampler": 0}, "release 0.1.0 was fitted without a learned background"),
        ({"settings": Settings(preset="paper")}, "as published was fitted without a learned background"),
        ({"settings": Settings(model="hierarchical")}, "conventional method was fitted without a learned background"),
        ({"settings": Settings(model="profile")}, "compares mean profiles"),
    ],
)
def test_a_cluster_without_a_verdict_is_neither_group_nor_stretch(fitted, changes, says):
    text = " ".join(finding(replace(fitted, **dict.fromkeys(DESCRIBED), extras={}, **changes)))
    assert text.startswith("2 clusters hold 9 of 12 neurons.") and says in text
    assert "group" not in text and "stretch" not in text


@pytest.mark.parametrize("population", ["off", "on", 3])
def test_what_a_limited_background_leaves_is_not_called_the_neurons_own(fitted, population):
    assert "each neuron's own" in finding(fitted).variance
    limited = finding(replace(fitted, settings=Settings(population=population))).variance
    assert "own" not in limited and "more may be shared" in limited


def test_groups_in_which_no_pair_is_called_are_not_told_as_sure(fitted):
    assert finding(replace(fitted, coclustering=0.7 * fitted.coclustering)).clusters.endswith("is surely together.")


def test_the_command_line_can_have_the_sentences_without_dash():
    check = "import sys, cofire.app.overview; sys.exit('dash' in sys.modules)"
    subprocess.run([sys.executable, "-P", "-c", check], check=True)
