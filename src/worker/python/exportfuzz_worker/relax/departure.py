"""Finds the first node of a graph whose value in TVM is not its value in PyTorch."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import GraphModule, Node

from .. import errors, graphs, places
from ..channel import Json
from ..subject import Args
from ..trial import CALLS, Trial
from . import probes
from .machine import Machine, dtype_name
from .probes import Probe

# Rounding in a hand-written module must not be taken for the departure. A share of the largest magnitude.
_NOISE = {torch.float64: 1e-11, torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}


@dataclass(frozen=True)
class Case:
    """One call of one graph."""

    fresh: Callable[[], tuple[GraphModule, Args]]  # The graph with unused state, and its placeholders' values.
    convert: Callable[[GraphModule], Any]  # Imports an edited copy of the graph.
    args: Args  # What the imported function takes.
    importer: Callable[[], Any]


def _converter(case: Case, node: Node) -> str:
    """The importer's method for the node, or the method that made the closure which handles it."""
    name = graphs.target_name(node)
    table = {getattr(key, "__name__", key): value for key, value in case.importer().convert_map.items()}
    function = getattr(table[name], "func", table[name])
    method = str(function.__qualname__).partition(".<locals>")[0].rpartition(".")[2]
    return f"{method}[{name}]" if method == "create_convert_map" else method


def _import_most(case: Case, wanted: list[Probe]) -> tuple[Any, list[Probe]]:
    """Imports the graph up to the node that the importer fails on: a wrong value before it may be why it fails."""
    while True:
        graph, _ = case.fresh()
        try:
            return case.convert(probes.returning(graph, wanted)), wanted
        except Exception as error:
            if (failed := errors.node_being_converted(error)) is None:
                raise
            before = {node.name for node in failed.graph.nodes if node < failed}
            shorter = [probe for probe in wanted if probe.node.name in before]
            if len(shorter) in (0, len(wanted)):
                raise
            wanted = shorter


def _static_aspect(declared: Any, expected: torch.Tensor) -> str | None:
    if not hasattr(declared, "ndim"):
        return None
    dtype = str(getattr(declared.dtype, "dtype", declared.dtype) or "")
    if dtype not in ("", "void", dtype_name(expected)):
        return "dtype"
    if declared.ndim not in (-1, expected.dim()):
        return "shape"
    sizes = [getattr(size, "value", None) for size in getattr(declared.shape, "values", ())]
    wrong = any(isinstance(size, int) and size != real for size, real in zip(sizes, expected.shape, strict=False))
    return "shape" if wrong else None


def _equal(a: torch.Tensor, b: torch.Tensor, margin: float = 0) -> torch.Tensor:
    return torch.isclose(a, b, rtol=0, atol=margin, equal_nan=True) if a.is_floating_point() else a == b


def _run_aspect(actual: object, expected: torch.Tensor, other_filling: torch.Tensor) -> str | None:
    if not isinstance(actual, torch.Tensor) or actual.dtype != expected.dtype:
        return "dtype"
    if actual.shape != expected.shape:
        return "shape"
    margin = 0.0
    if expected.dtype in _NOISE and expected.numel():
        margin = _NOISE[expected.dtype] * max(1.0, expected.nan_to_num(0, 0, 0).abs().max().item())
    return "value" if (_equal(expected, other_filling) & ~_equal(expected, actual, margin)).any() else None


def _find(trial: Trial, case: Case) -> Json | None:
    recorded, refilled = (probes.record(*case.fresh(), filler) for filler in (0, 1))
    if not recorded:
        return None
    module, recorded = _import_most(case, recorded)
    main = module["main"]
    declared = (main.ret_ty if hasattr(main, "ret_ty") else main.ret_struct_info).fields
    actual = None
    # A wrong static type can be told even if the module does not compile.
    with contextlib.suppress(errors.TargetError):
        actual = Machine(trial, module).run(case.args)
    for i, probe in enumerate(recorded):
        stage, aspect = "tvm-import", _static_aspect(declared[i], probe.value)
        if aspect is None and actual is not None and len(actual) == len(recorded):
            stage, aspect = "tvm-run", _run_aspect(actual[i], probe.value, refilled[i].value)
        if aspect is not None:
            return {
                "node": probe.node.name,
                "target": graphs.target_name(probe.node),
                "converter": _converter(case, probe.node),
                "aspect": aspect,
                "stage": stage,
                "through_alias": probe.read is not probe.node and probe.read not in probe.node.args[:1],
                "place": places.describe(places.of_node(probe.node)),
            }
    return None


def _explain(trial: Trial, make_case: Callable[[Trial, int], Case]) -> Json | None:
    reached = trial.reached
    try:
        return next(filter(None, (_find(trial, make_case(trial, call)) for call in CALLS)), None)
    except Exception:
        return None
    finally:
        trial.reached = reached


@contextlib.contextmanager
def explaining(trial: Trial, make_case: Callable[[Trial, int], Case]) -> Iterator[None]:
    """Adds the departure to the result, if it was asked for, whether or not the block fails."""
    try:
        yield
    finally:
        if trial.explain:
            trial.result["departure"] = _explain(trial, make_case)
