"""A module that a person wrote or saved, or one of its submodules."""

import contextlib
import copy
import inspect
import random
import sys
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..check import observe
from ..check.errors import DefinitionError, blame
from ..check.spool import Spool
from . import arguments, definitions, dimensions, variation
from .arguments import Args, Keywords
from .schedule import Schedule
from .subject import Subject
from .variation import Change


class UserSubject(Subject):
    """A module that a person wrote. It may go by any name, and draw its weights and inputs at random."""

    by_user = True

    def __init__(self, namespace: dict[str, Any], device: str, user: dict[str, str], spool: Spool | None) -> None:
        super().__init__(namespace, device, spool)
        self.saved, self.caller_writes = user.get("kind") == "saved", user.get("caller") == "writes"
        self._prefix, self.rounds = "", True
        self._change = Change.ALL if user.get("inputs") == "varied" else Change.NONE
        self._adds_calls = user.get("calls") == "at least"
        self._forward = inspect.Signature()
        with blame("load"):
            self._maker = definitions.module_maker(namespace, user["name"])
            # Before a model that may take long to build.
            self._sequence = definitions.sequence(namespace)
            self.export_options |= definitions.export_options(namespace)
        # The calls of a sequence build on each other, so none is changed or added.
        if self._sequence:
            self._makers, self._change = self._sequence, Change.NONE
        self.schedule = Schedule(self._makers, self._change)

    def seed(self, seed: int, shift: int = 0) -> None:
        super().seed(seed)
        random.seed(seed + shift)
        if (numpy := sys.modules.get("numpy")) is not None:
            numpy.random.seed(seed + shift)

    def _make_module(self) -> torch.nn.Module:
        module = self._maker()
        # A scripted module's forward has no signature.
        with contextlib.suppress(ValueError):
            self._forward = inspect.signature(module.forward)
        return module

    def _make_inputs(self, name: str) -> Args:
        return arguments.read(definitions.inputs_maker(self.namespace, name)(), name, self._forward)

    def _dimensions(self, module: torch.nn.Module) -> list[dimensions.Dimension]:
        if self.saved:
            return dimensions.of_program(torch.export.load(self.file))
        return dimensions.declared(module, self.dynamic, self._given("inputs"))

    def plan(self, module: torch.nn.Module, calls: int, elements: int) -> None:
        """`elements` is the number in the inputs and outputs of the first call."""
        sizes = []
        if self._sequence:
            calls = len(self._sequence) if self._adds_calls else min(calls, len(self._sequence))
        # Export says what is wrong with `dynamic_shapes` that do not fit the arguments.
        with contextlib.suppress(TypeError, IndexError, ValueError):
            sizes = dimensions.sizes_to_try(self._dimensions(module), elements) if self._change else []
        if not self._adds_calls:
            # One call with other data keeps its place, since a back end may keep a result for each shape.
            sizes = sizes[: max(calls - len(self._makers) - 1, 0)]
            calls -= len(sizes)
        self.schedule = Schedule(self._makers, self._change, calls, tuple(sizes))

    def _arguments(self, call: int) -> Args:
        recipe = self.schedule[call]
        given = self._given(recipe.maker)
        return given if recipe.is_given else variation.vary(given, recipe.sizes, recipe.change, seed=call)

    def is_given(self, call: int) -> bool:
        return self.schedule[call].is_given

    def is_resized(self, call: int) -> bool:
        return bool(self.schedule[call].sizes)

    def describe(self, call: int) -> str:
        """Says to a person which arguments the call takes."""
        recipe = self.schedule[call]
        source = "the saved example" if self.saved else f"{recipe.maker}()"
        if not recipe.sizes:
            return f"{source} with other data" if recipe.change else source
        pairs = zip(
            observe.named_inputs(self._given(recipe.maker)), observe.named_inputs(self.inputs(call)), strict=True
        )
        named = [f"{each.name} = {size}" for each, size in recipe.sizes.items() if each.name]
        shapes = [
            f"{name} of shape {list(new.shape)}"
            for (name, old), (_, new) in pairs
            if isinstance(old, torch.Tensor) and isinstance(new, torch.Tensor) and old.shape != new.shape
        ]
        return f"{source} resized to {', '.join(named + shapes)}"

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
    """Its inputs are those that it first gets when the whole model takes `inputs()`, and `inputs2()`."""

    def __init__(self, namespace: dict[str, Any], device: str, user: dict[str, str], spool: Spool | None) -> None:
        super().__init__(namespace, device, user, spool)
        whole = UserSubject(namespace, device, user, spool)
        self._path, self._prefix = user["submodule"], user["submodule"] + "."
        self._inputs: dict[str, Args] = {}
        module = whole.module()
        with blame("load"):
            for call, name in enumerate(self._makers if whole.dynamic is None else self._makers[:1]):

                def record(_: torch.nn.Module, args: Args, kwargs: dict[str, Any], name: str = name) -> None:
                    self._inputs.setdefault(name, _copy((*args, Keywords(kwargs))))

                with module.get_submodule(self._path).register_forward_pre_hook(record, with_kwargs=True):
                    arguments.apply(module, whole.inputs(call))
            if self._makers[0] not in self._inputs:
                raise DefinitionError(f"the model does not call {self._path}")
        # These options name the whole model's arguments and submodules.
        self.export_options |= {"dynamic_shapes": None, "preserve_module_call_signature": ()}

    def _dimensions(self, module: torch.nn.Module) -> list[dimensions.Dimension]:
        return []

    def _make_module(self) -> torch.nn.Module:
        return self._maker().get_submodule(self._path)

    def _make_inputs(self, name: str) -> Args:
        return _copy(self._inputs.get(name, self._inputs[self._makers[0]]))
