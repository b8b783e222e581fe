"""What a pipeline that lacks eager's stream of random numbers is held to."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..subject import arguments
from ..subject.arguments import Args
from . import draws, observe

if TYPE_CHECKING:
    from .trial import Trial


class OtherStream:
    def __init__(self, trial: "Trial", fresh: bool) -> None:
        """With `fresh`, each call has a module of its own."""
        self._trial, self.tracker = trial, draws.Tracker()
        self._drawn: list[dict[str, Any]] = []
        module = trial.subject.module()
        for index in trial.calls:
            module, args = trial.subject.module() if fresh and index else module, trial.subject.inputs(index)
            result = trial.call(functools.partial(self._tracked, module, args), (), "eager", index)
            self._drawn.append(self.tracker.drawn(observe.by_key(result, args, module)))
        # State may be what changes a result, and the pipeline may keep none.
        self._varying = set() if trial.is_stateful else self._under_seeds(module, trial.subject.inputs, "eager")

    def _tracked(self, module: Any, args: Args) -> Any:
        with self.tracker:
            return arguments.apply(module, args)

    def _under_seeds(self, function: Callable[..., Any], inputs: Callable[[int], Args], stage: str) -> set[int]:
        def call(seed: int) -> list[Any]:
            return observe.leaves_of(self._trial.call(function, inputs(0), stage, seed=seed))

        return draws.varying(call, always=stage == "eager")

    def stand_in(self, call: int) -> Callable[[str, Any], Any]:
        return lambda key, actual: draws.with_eagers_draws(self._drawn[call].get(key), actual)

    def impossible_draw(self, call: int, actual: dict[str, Any]) -> str:
        return draws.impossible_draw(self.tracker.draws, self._drawn[call], actual)

    def stuck(self, function: Callable[..., Any], inputs: Callable[[int], Args], stage: str) -> list[int]:
        """The positions of the outputs that are new in each call of eager, and never in one of `function`."""
        return sorted(self._varying and self._varying - self._under_seeds(function, inputs, stage))
