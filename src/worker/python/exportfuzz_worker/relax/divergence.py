"""Observes each node of a graph in PyTorch and in TVM, for the oracle to find the first that is wrong."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import GraphModule, Node

from ..blame import edits, steps
from ..blame.frozen import Row
from ..check import errors, graphs, observe, places, tensors
from ..check.trial import Trial
from ..runtime.channel import Json
from ..subject.arguments import Args
from . import converters, probes, route, types
from .probes import Probe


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
    function = getattr(table.get(name), "func", table.get(name))
    method = str(getattr(function, "__qualname__", name)).partition(".<locals>")[0].rpartition(".")[2]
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


def _defined(actual: object, expected: torch.Tensor, refilled: torch.Tensor) -> object:
    """Takes `expected` for the elements that come from uninitialised memory, and so differ in `refilled`."""
    if not isinstance(actual, torch.Tensor) or (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return actual
    expected, refilled = expected.cpu(), refilled.cpu()
    return torch.where((expected == refilled) | (expected.isnan() & refilled.isnan()), actual, expected)


def _step(probe: Probe, conversion: converters.Conversion | None, computed: object, dtype: str) -> Json | None:
    if conversion is None:
        return None
    row = Row.of(probe.node)
    blamed = steps.described([conversion.site], "converter", [row], conversion.emitted)
    mistake = edits.wrong_result(row, probe.operands, probe.value, computed, dtype)
    return blamed | {"mistake": mistake, "path": "" if mistake.startswith("ignores") else conversion.path}


def probe(trial: Trial, case: Case) -> list[Json]:
    """Observations that are identical are left out, since no comparison could tell them apart."""
    recorded, refilled = (probes.record(*case.fresh(), filler, bool(trial.symptom)) for filler in (0, 1))
    conversions = converters.Conversions()
    with conversions.watching() if trial.symptom else contextlib.nullcontext():
        module, recorded = _import_most(case, recorded)
    main, device, results = module["main"], trial.options.device, []
    fields = (main.ret_ty if hasattr(main, "ret_ty") else main.ret_struct_info).fields
    # A wrong static type can be told even if the module does not compile.
    with contextlib.suppress(errors.TargetError):
        args = tensors.among(observe.leaves_of(case.args))
        results = route.run_machine(route.start_machine(module, device), args, device)
    found = []
    for i, each in enumerate(recorded):
        (expected,) = observe.flat_call(each.value, trial.subject.spool)["outputs"]
        outline = expected | {"values": [], "bulk": None}
        computed = None
        pairs = {"tvm-import": (outline, types.declared(fields[i], outline))}
        if len(results) == len(recorded):
            computed = _defined(results[i], each.value, refilled[i].value)
            (actual,) = observe.flat_call(computed, trial.subject.spool)["outputs"]
            pairs["tvm-run"] = expected, actual
        found += [
            {
                "node": each.node.name,
                "target": graphs.target_name(each.node),
                "converter": _converter(case, each.node),
                "stage": stage,
                "through_alias": each.read is not each.node and each.read not in each.node.args[:1],
                "place": places.describe(places.of_node(each.node)),
                "step": _step(each, conversions.by_node.get(each.node.name), computed, seen["dtype"]),
                "expected": wanted,
                "actual": seen,
            }
            for stage, (wanted, seen) in pairs.items()
            if wanted != seen
        ]
    return found
