"""Finds an op that gives fake tensors another shape, dtype or layout than real ones.

A tracer sees only fake tensors. So such a mistake leaves the op's own node right, and shows in whatever comes after it.
"""

import contextlib
import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from ..check import tensors
from ..check.trial import Trial
from . import edits, handlers, sites
from .frozen import Row, copied
from .sites import Site


@dataclass(frozen=True)
class Misjudgement:
    handler: Site
    mistake: str
    real: str
    fake: str


def _on_fakes(op: Any, operands: Any) -> tuple[list[torch.Tensor], Site | None]:
    """The op's results, and the outermost handler that is named after it."""
    named: list[Site] = []

    def watch(frame: FrameType, event: str, _: object) -> None:
        if (
            event == "call"
            and handlers.is_named_after(frame.f_code.co_name, op.__name__)
            and handlers.is_handler(frame)
        ):
            named.append(sites.start_of(frame.f_code))

    mode = FakeTensorMode()
    mode.cache_enabled = False
    args, kwargs = pytree.tree_map_only(torch.Tensor, mode.from_tensor, operands)
    earlier = sys.getprofile()
    with mode, enable_python_dispatcher():
        sys.setprofile(watch)
        try:
            result = op(*args, **kwargs)
        finally:
            sys.setprofile(earlier)
    return tensors.among(pytree.tree_leaves(result)), next(iter(named), None)


def _row(op: Any, result: torch.Tensor) -> str:
    return f"{op.__name__}: {tensors.dtype_name(result)} {list(result.shape)}" + (
        f" with strides {layout}" if (layout := tensors.strides(result)) else ""
    )


class _SideBySide(TorchDispatchMode):
    found: Misjudgement | None = None
    with_strides = False

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        operands, handler = (args, kwargs or {}), None
        fakes: list[torch.Tensor] = []
        # Fake tensors refuse some ops, such as those whose sizes depend on data.
        with contextlib.suppress(Exception):
            fakes, handler = _on_fakes(op, operands)
        before = copied(operands)
        result = op(*args, **operands[1])
        for real, fake in zip(tensors.among(pytree.tree_leaves(result)), fakes, strict=False):
            if handler and not self.found and not tensors.same_type(real, fake):
                row = Row.of(torch.fx.Graph().call_function(op))
                mistake = edits.wrong_result(row, before, result, fake, tensors.dtype_name(fake))
                self.found = Misjudgement(handler, mistake, _row(op, real), _row(op, fake))
            if handler and not self.found and self.with_strides and tensors.strides(real) != tensors.strides(fake):
                self.found = Misjudgement(handler, "gives wrong strides", _row(op, real), _row(op, fake))
        return result


def first_misjudgement(trial: Trial) -> Misjudgement | None:
    module, args = trial.subject.module(), trial.subject.inputs(0)
    with _SideBySide() as mode:  # type: ignore[no-untyped-call]
        mode.with_strides = trial.symptom in ("layout", "metadata")
        trial.subject.run_eagerly(module, args)
    found: Misjudgement | None = mode.found
    return found
