"""The module under test, and its inputs."""

import inspect
from collections.abc import Callable
from typing import Any

import torch

from ..check import tensors
from ..check.errors import blame
from ..check.spool import Spool
from ..devices import devices
from ..runtime.options import full_name
from . import arguments
from .arguments import Args

# A printed program's first argument is a tuple only in the pair `(args, kwargs)`.
_ANY_ARGUMENTS = inspect.signature(lambda *args, **kwargs: None)


class Subject:
    """A generated module. Every module and tuple of inputs that it hands out is new, and equal to the last."""

    by_user = False
    saved = False  # Its file holds an exported program.

    def __init__(self, namespace: dict[str, Any], device: str, spool: Spool | None = None) -> None:
        self.spool = spool  # It is set if tensors may be large.
        self.file: str = namespace["__file__"]
        self.export_options: dict[str, Any] = {"dynamic_shapes": namespace.get("DYNAMIC")}
        self.caller_writes: bool = namespace.get("CALLER_WRITES", False)
        self.call_count: int = namespace.get("CALL_COUNT", 2)
        self.rounds: bool = namespace.get("ROUNDS", False)
        self.draws: bool = namespace.get("DRAWS", False)  # Its scripts have to set a seed.
        self.namespace = namespace
        self._makers = ["inputs", "inputs2"] if "inputs2" in namespace else ["inputs"]
        self._forward = _ANY_ARGUMENTS
        self._move_to = None if device == "cpu" or "DEVICE" in namespace else full_name(device)
        self.device = device

    @property
    def dynamic(self) -> Any:
        return self.export_options["dynamic_shapes"]

    def seed(self, seed: int, shift: int = 0) -> None:
        if self.device == "cuda":
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)

    def _make_module(self) -> torch.nn.Module:
        module: torch.nn.Module = self.namespace["M"]()
        return module

    def _make_inputs(self, name: str) -> Args:
        return arguments.read(self.namespace[name](), name, self._forward)

    def run_eagerly(self, module: Callable[..., Any], args: Args) -> Any:
        """Eager compiles the bodies of `cond` and its like, which is slow and would share Dynamo's faults."""
        if self.by_user:
            return arguments.apply(module, args)
        with torch.compiler.set_stance("force_eager"):
            return arguments.apply(module, args)

    def children(self, module: torch.nn.Module) -> list[dict[str, str]]:
        """The submodules that can be checked by themselves."""
        return []

    def module(self) -> torch.nn.Module:
        self.seed(0)
        with blame("load"):
            module = self._make_module()
            if self._move_to is not None:
                module.to(self._move_to)
                for table, key in tensors.slots(module):
                    table[key] = table[key].to(self._move_to)
        return module

    def _given(self, name: str) -> Args:
        self.seed(2 if name == "inputs2" else 1)
        return self._make_inputs(name)

    def _arguments(self, call: int) -> Args:
        return self._given(self._makers[call % len(self._makers)])

    def inputs(self, call: int) -> Args:
        with blame("load"):
            args = self._arguments(call)
            return args if self._move_to is None else devices.move(args, self._move_to)

    def is_given(self, call: int) -> bool:
        """Whether the call's arguments are just as the file gives them."""
        return True

    def is_resized(self, call: int) -> bool:
        """Whether the call has sizes that the file does not give."""
        return False
