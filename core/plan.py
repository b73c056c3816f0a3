"""A run as units of work, and how one unit advances by one slice.

A unit is one chain on a group of panels. Its slice 0 is the warm-up; each later slice adds some blocks of draws. What a
block holds depends only on the recording, the settings and its number: not on timing or estimates of it, on the number
of workers or on `settings.draws`. So a run can be resumed, shared out or extended, and gives the same draws.
"""

from dataclasses import dataclass
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from cofire.core.errors import InputError
from cofire.core.models import MODELS, model_class
from cofire.core.models.base import Batch, Model
from cofire.core.panels import panel_grid
from cofire.core.recording import Recording
from cofire.core.settings import Settings
from cofire.core.stored_settings import resolved

SLICE_SECONDS = 0.25
MOST_NEURONS = 8000  # several N x N matrices are held at once
MOST_LABELS = 1_000_000  # neurons x cells: every draw keeps that many

Arrays = dict[str, np.ndarray]  # plain arrays that `np.savez` stores without pickle


class Unit(NamedTuple):
    chain: int
    panels: tuple[int, ...]


class Slice(NamedTuple):
    draws: Arrays  # to keep; `draws.assemble` reads them
    checkpoint: Arrays  # to pass to the unit's next slice


@dataclass(frozen=True, eq=False)
class Plan:
    model: Model
    units: list[Unit]
    block_draws: int  # a run stops only after whole blocks
    slice_draws: int
    refit_draws: int  # 0 if a chain is one unbroken run
    thin: int  # parameters are kept from every `thin`-th draw
    fixed_draws: int | None  # per chain, if the run does not stop by itself
    warm_up_seconds: float  # estimates for one core, per chain
    draw_seconds: float

    @property
    def recording(self) -> Recording:
        return self.model.recording

    @property
    def settings(self) -> Settings:
        return self.model.settings

    def slices(self, draws: int) -> int:
        """How many slices each unit needs for so many draws per chain."""
        return 1 + ceil(draws / self.slice_draws)

    def seconds(self, draws: int) -> float:
        """About how long so many draws per chain take on one core."""
        return self.settings.chains * (self.warm_up_seconds + draws * self.draw_seconds)


def make_plan(recording: Recording, settings: Settings) -> Plan:
    """Prepare the data and cut the work. Raises InputError if the recording cannot be fitted this way."""
    settings = resolved(settings)
    _check_size(recording, settings)
    if recording.is_profiles and not MODELS[settings.model].profiles:
        raise InputError(
            f"The {settings.model} model compares repeated trials, and this recording has one. "
            "Upload the single trials, or cluster the profiles by shape with the profile model."
        )
    (fewest, most), bins = MODELS[settings.model].bins, recording.counts.shape[2]
    if not fewest <= bins <= most:
        remedy = (
            "Use narrower bins, or the factor model" if bins < fewest else "Merge bins, or use the functional model"
        )
        needed = f"at least {fewest}" if bins < fewest else f"at most {most}"
        raise InputError(f"The {settings.model} model takes {needed} bins, and this recording has {bins}. {remedy}.")
    model = model_class(settings.model, settings.noise_model)(recording, settings)
    fitted = [index for index, panel in enumerate(model.panels) if len(panel.neurons) >= 2]
    if not fitted:
        reasons = "; ".join(f"{recording.neuron[i]}: {why}" for i, why in list(model.excluded.items())[:5])
        raise InputError(
            f"Fewer than two neurons can be analysed with scope {settings.scope} ({reasons or 'too few trials'}). "
            "Use wider bins, more trials, or a scope that pools cells."
        )
    paces = [model.pace(model.panels[index]) for index in fitted]
    refit = min(pace.refit_draws for pace in paces)
    warm_up = sum(pace.warm_up_seconds for pace in paces)
    draw = sum(pace.draw_seconds for pace in paces) + (warm_up / refit if refit else 0)

    # A slice holds whole blocks, and sets up each panel's chain anew.
    block = refit or (250 if len(fitted) == 1 else 1000)
    groups = np.array_split(fitted, min(len(fitted), ceil(max(warm_up, block * draw) / (2 * SLICE_SECONDS))))
    blocks = int(np.clip(SLICE_SECONDS * len(groups) / (block * draw), 1, 4))
    return Plan(
        model,
        [Unit(chain, tuple(group.tolist())) for group in groups for chain in range(settings.chains)],
        block_draws=block,
        slice_draws=blocks * block,
        refit_draws=refit,
        thin=max(d for d in (1, 2, 5, 10, 25, 50) if block % d == 0 and d <= max(block / 4, 2) * len(fitted) ** 0.5),
        fixed_draws=settings.draws or paces[0].fixed_draws,
        warm_up_seconds=warm_up,
        draw_seconds=draw,
    )


def _check_size(recording: Recording, settings: Settings) -> None:
    neurons, _, bins = recording.counts.shape
    if neurons > MOST_NEURONS:
        raise InputError(
            f"A fit takes at most {MOST_NEURONS:,} neurons, and this recording has {neurons:,}. Select fewer."
        )
    cells = prod(panel_grid(recording, "cell" if settings.scope == "linked" else settings.scope))
    if neurons * cells > MOST_LABELS:
        raise InputError(
            f"{neurons:,} neurons in {cells:,} cells are too many: the limit is {MOST_LABELS:,} neurons x cells. "
            f"Merge the {bins:,} bins into wider ones, or use the overall scope."
        )


def advance(plan: Plan, unit: int, number: int, checkpoint: Arrays) -> Slice:
    """Compute slice `number` of a unit from the checkpoint that the slice before it left ({} for slice 0)."""
    chain, panels = plan.units[unit]
    kept: list[Arrays] = []
    carried: Arrays = {}
    for panel in panels:
        saved = {key.partition("/")[2]: value for key, value in checkpoint.items() if key.startswith(f"{panel}/")}
        draws, state = _advance_panel(plan, chain, panel, number, saved)
        kept.append(draws)
        carried |= {f"{panel}/{name}": value for name, value in state.items()}
    return Slice({name: np.stack([draws[name] for draws in kept], axis=1) for name in kept[0]}, carried)


def _advance_panel(plan: Plan, chain: int, index: int, number: int, saved: Arrays) -> tuple[Arrays, Arrays]:
    model, panel, blocks = plan.model, plan.model.panels[index], plan.slice_draws // plan.block_draws
    numbers = range(1 + (number - 1) * blocks, 1 + number * blocks) if number else [0]
    generators = [np.random.default_rng([plan.settings.seed, index, chain + 1, block]) for block in numbers]
    if plan.refit_draws:
        batches = []
        for rng in generators:
            refit = model.chain(panel, model.trial_share, rng)
            warm_up = refit.warm_up(rng).astype(np.float32)
            if not number:
                return {"trace": warm_up}, {}
            batches.append(refit.sample(plan.block_draws, plan.thin, rng))
        return _spread(plan, index, batches), {}

    # All chains and slices must see the same data, noise for missing entries included.
    unbroken = model.chain(panel, 1.0, np.random.default_rng([plan.settings.seed, index]))
    if not number:
        return {"trace": unbroken.warm_up(generators[0]).astype(np.float32)}, unbroken.state()
    for name, array in unbroken.state().items():
        array[...] = saved[name]
    batches = [unbroken.sample(plan.block_draws, plan.thin, rng) for rng in generators]
    return _spread(plan, index, batches), unbroken.state()


def _spread(plan: Plan, index: int, batches: list[Batch]) -> Arrays:
    """Join batches, and give the neurons that the panel leaves out their places back, as zeros."""
    arrays = {}
    for name, axis in {"trace": None, "labels": 1, "own": 1, "shared": None, "cell_labels": 2}.items():
        if getattr(batches[0], name) is not None:
            array = np.concatenate([getattr(batch, name) for batch in batches])
            arrays[name] = array.astype(np.uint8 if name.endswith("labels") else np.float32)
            if axis:
                shape = (*array.shape[:axis], len(plan.recording.neuron), *array.shape[axis + 1 :])
                arrays[name] = np.zeros(shape, arrays[name].dtype)
                arrays[name][(slice(None),) * axis + (plan.model.panels[index].neurons,)] = array
    if batches[0].luck is not None:
        arrays["luck"] = np.array([batch.luck for batch in batches], np.float32)
    return arrays
