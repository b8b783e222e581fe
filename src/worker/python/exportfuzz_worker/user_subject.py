"""A module that a person wrote or saved, or one of its submodules."""

import contextlib
import copy
import inspect
import random
import sys
from typing import Any

import torch
from torch.utils import _pytree as pytree

from . import arguments, definitions
from .arguments import Args, Keywords
from .errors import DefinitionError, blame
from .spool import Spool
from .subject import Subject


class UserSubject(Subject):
    """A module that a person wrote. It may go by any name, and draw its weights and inputs at random."""

    def __init__(self, namespace: dict[str, Any], device: str, user: dict[str, str], spool: Spool) -> None:
        super().__init__(namespace, device)
        self.spool = spool
        self.saved, self.caller_writes = user.get("kind") == "saved", user.get("caller") == "writes"
        self._prefix = ""
        self._forward = inspect.Signature()
        with blame("load"):
            self._maker = definitions.module_maker(namespace, user["name"])
            # Before a model that may take long to build.
            definitions.inputs_maker(namespace, "inputs")
            self.export_options |= definitions.export_options(namespace)

    def seed(self, seed: int) -> None:
        super().seed(seed)
        random.seed(seed)
        if (numpy := sys.modules.get("numpy")) is not None:
            numpy.random.seed(seed)

    def _make_module(self) -> torch.nn.Module:
        module = self._maker()
        # A scripted module's forward has no signature.
        with contextlib.suppress(ValueError):
            self._forward = inspect.signature(module.forward)
        return module

    def _make_inputs(self, name: str) -> Args:
        return arguments.read(definitions.inputs_maker(self.namespace, name)(), name, self._forward)

    def children(self, module: torch.nn.Module) -> list[dict[str, str]]:
        return [
            {"path": self._prefix + path, "type": type(child).__name__} for path, child in _callable_children(module)
        ]


def _callable_children(module: torch.nn.Module) -> list[tuple[str, torch.nn.Module]]:
    """A container such as a ModuleList has no `forward`, and stands for what it holds."""
    children = []
    for name, child in module.named_children():
        is_container = type(child).forward is torch.nn.Module.forward
        children += (
            [(f"{name}.{path}", inner) for path, inner in _callable_children(child)]
            if is_container
            else [(name, child)]
        )
    return children


def _copy(args: Args) -> Args:
    """The copies share storage as the tensors do."""
    copied: Args = copy.deepcopy(pytree.tree_map_only(torch.Tensor, torch.Tensor.detach, args))
    return copied


class SubmoduleSubject(UserSubject):
    """Its inputs are those that it first gets in each of the whole model's first two calls."""

    def __init__(self, namespace: dict[str, Any], device: str, user: dict[str, str], spool: Spool) -> None:
        super().__init__(namespace, device, user, spool)
        whole = UserSubject(namespace, device, user, spool)
        self._path, self._prefix = user["submodule"], user["submodule"] + "."
        self._inputs: dict[str, Args] = {}
        module = whole.module()
        with blame("load"):
            for call, name in enumerate(["inputs", "inputs2"] if whole.dynamic is None else ["inputs"]):

                def record(_: torch.nn.Module, args: Args, kwargs: dict[str, Any], name: str = name) -> None:
                    self._inputs.setdefault(name, _copy((*args, Keywords(kwargs))))

                with module.get_submodule(self._path).register_forward_pre_hook(record, with_kwargs=True):
                    arguments.apply(module, whole.inputs(call))
            if "inputs" not in self._inputs:
                raise DefinitionError(f"the model does not call {self._path}")
        # These options name the whole model's arguments and submodules.
        self.export_options |= {"dynamic_shapes": None, "preserve_module_call_signature": ()}

    def _make_module(self) -> torch.nn.Module:
        return self._maker().get_submodule(self._path)

    def _make_inputs(self, name: str) -> Args:
        return _copy(self._inputs.get(name, self._inputs["inputs"]))
