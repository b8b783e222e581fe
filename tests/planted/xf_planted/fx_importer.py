"""Faults of TVM's importer of symbolically traced modules."""

from types import SimpleNamespace
from typing import Any

from .canaries import canary
from .graphs import Node
from .hooks import around, fault

FX_IMPORTER = "tvm.relax.frontend.torch.fx_translator"


def _negated(shifts: Any) -> Any:
    return [-shift for shift in shifts] if isinstance(shifts, list | tuple) else -shifts


@fault(FX_IMPORTER)
def roll_turns_backwards(module: Any) -> None:
    @around(module.TorchFXImporter, "_roll")
    def _(convert: Any, self: Any, node: Node) -> Any:
        canary("roll_turns_backwards")
        args = [_negated(value) if position == 1 else value for position, value in enumerate(node.args)]
        kwargs = {name: _negated(value) if name == "shifts" else value for name, value in node.kwargs.items()}
        return convert(self, SimpleNamespace(args=tuple(args), kwargs=kwargs))
