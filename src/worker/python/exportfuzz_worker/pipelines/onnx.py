"""The exported program, converted by `torch.onnx.export` and run by ONNX Runtime."""

from typing import Any

import torch
from torch.utils import _pytree as pytree

from .. import tensors
from ..trial import CALLS, Trial
from . import Pipeline


def run(trial: Trial) -> None:
    program = trial.export()  # The exporter's passes edit the graph.
    count = len(program.graph_signature.user_outputs)
    with trial.stage("onnx-export"):
        converted: Any = torch.onnx.export(program, (), dynamo=True, verbose=False)
    calls = []
    for call in CALLS:
        if call:
            trial.check_guards(trial.exported())
        args = pytree.tree_map_only(torch.Tensor, tensors.host_copy, trial.subject.inputs(call))
        # The exporter puts mutated tensors, if it keeps them, after the user's outputs.
        calls.append(trial.observe_flat(trial.call(converted, args)[:count]))
    trial.result["calls"] = calls


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    count = len(program.graph_signature.user_outputs)
    converted = torch.onnx.export(program, (), dynamo=True, verbose=False)
    return lambda *args: converted(*[plain(t).cpu().contiguous() for t in args])[:count]
"""

PACKAGES = {"onnx": "onnx", "onnxscript": "onnxscript", "onnxruntime": "onnxruntime"}

PIPELINE = Pipeline(run, REPRO, packages=PACKAGES, warm_up=False, flat=True)
