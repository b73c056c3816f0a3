"""The kernels are compiled at their first use after an install. This gets that done early, and tells when it is on."""

import time
from collections.abc import Callable
from typing import Any

COMPILING = "Compiling the sampler for this machine. That takes up to half a minute, once after each install."


class Compilation:
    """Follows numba's compiler in this process. Loading from the cache does not count."""

    def __init__(self, on_start: Callable[[], None] = lambda: None) -> None:
        from numba.core import event

        self._depth, self._ended = 0, float("-inf")
        outer = self

        class Listener(event.Listener):
            def on_start(self, event: Any) -> None:
                outer._depth += 1
                on_start()

            def on_end(self, event: Any) -> None:
                outer._depth -= 1
                outer._ended = time.monotonic()

        event.register("numba:compile", Listener())

    @property
    def active(self) -> bool:
        """The short gaps between one kernel and the next count too."""
        return self._depth > 0 or time.monotonic() - self._ended < 0.5


def warm_up() -> None:
    """Compile or load the default model's kernels, by a fit too small to take any time of its own."""
    from cofire.core.combine import combine
    from cofire.core.draws import assemble
    from cofire.core.plan import advance, make_plan
    from cofire.core.settings import Settings
    from cofire.core.simulate import Experiment, simulate
    from cofire.core.verdict import judge

    recording = simulate(Experiment(neurons=5, directions=2, repeats=8, bins=2, sizes=(3,)), seed=0).recording
    plan = make_plan(recording, Settings.model_validate({"chains": 2, "draws": 10}))
    slices = []
    for unit in range(len(plan.units)):
        first = advance(plan, unit, 0, {})
        slices.append([first.draws, advance(plan, unit, 1, first.checkpoint).draws])
    draws = assemble(plan, slices, 10)
    combine(plan, draws, judge(plan, draws))
