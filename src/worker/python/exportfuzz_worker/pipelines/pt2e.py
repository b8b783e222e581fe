"""The exported module, quantized by torchao's PT2E flow with a scale that keeps the values of programs exact."""

import contextlib
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from ..check import graphs, tensors
from ..check.trial import Skip, Trial
from .common.pipeline import Traits

PROMISE = "state"
SOURCES = ["torchao.quantization.pt2e"]


def quantized_operands(node: Node) -> list[Node]:
    """These are the float32 tensors that an arithmetic op reads. A write to a quantized copy would be lost."""
    arithmetic = ("add", "sub", "mul", "matmul", "mm", "addmm", "linear", "conv1d", "conv2d", "cat")
    if node.op != "call_function" or graphs.stem(graphs.target_name(node)) not in arithmetic:
        return []
    written = [node.args[0], node.kwargs.get("out")] if graphs.may_write(node.target) else []
    read = [each for each in node.all_input_nodes if each not in written]
    return [each for each in read if getattr(each.meta.get("val"), "dtype", None) == torch.float32]


def build(program: ExportedProgram) -> GraphModule:
    from torchao.quantization.pt2e import FixedQParamsObserver, quantizer
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    class Exact(quantizer.Quantizer):  # type: ignore[misc]
        def annotate(self, model: GraphModule) -> GraphModule:
            limits = {"dtype": torch.int32, "quant_min": -(2**20), "quant_max": 2**20}
            observer = FixedQParamsObserver.with_args(scale=1 / 64, zero_point=0)
            spec = quantizer.QuantizationSpec(observer_or_fake_quant_ctr=observer, **limits)
            for node in filter(quantized_operands, model.graph.nodes):
                specs = dict.fromkeys(quantized_operands(node), spec)
                node.meta["quantization_annotation"] = quantizer.QuantizationAnnotation(specs, _annotated=True)
            return model

        def validate(self, model: GraphModule) -> None:
            return None

    converted: GraphModule = convert_pt2e(prepare_pt2e(program.module(), Exact()))
    return converted


class _Calibration(torch.fx.Interpreter):
    is_exact = True

    def run_node(self, n: Node) -> Any:
        for steps in (tensors.plain(self.env[each]) * 64 for each in quantized_operands(n)):
            self.is_exact = self.is_exact and bool(((steps == steps.round()) & (steps.abs() <= 2**20)).all())
        return super().run_node(n)


def _skip_inexact(trial: Trial) -> None:
    calibration = _Calibration(trial.module_of(trial.source()))
    # If the exported module fails, it fails again when it is called.
    with contextlib.suppress(Exception):
        for call in trial.calls:
            leaves = torch.utils._pytree.tree_leaves(trial.inputs(call))
            trial.call(lambda *args: calibration.run(*args, enable_io_processing=False), tuple(leaves), index=call)
    trial.rewind()
    if not calibration.is_exact:
        raise Skip("an operand has values that the scale of 1/64 would round")


TRAITS = Traits(
    190,
    "quantization",
    "quantize",
    0.12,
    "request",
    packages={"torchao.quantization.pt2e": "torchao"},
    edits=True,
    plain=True,
    warm_up=False,
    before=_skip_inexact,
    component="PT2E quantization",
    shipped=False,
)
