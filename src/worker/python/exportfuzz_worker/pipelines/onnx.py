"""The exported program, converted by `torch.onnx.export` and run by ONNX Runtime."""

from collections.abc import Callable
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from .common.pipeline import Refusal, Traits

PARENT = "decomposed"
SOURCES = ["onnxscript"]


def build(program: ExportedProgram) -> Callable[..., Any]:
    count = len(program.graph_signature.user_outputs)
    converted: Any = torch.onnx.export(program, (), dynamo=True, verbose=False)

    def run(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = pytree.tree_map_only(torch.Tensor, lambda t: t.cpu().contiguous().clone(), (args, kwargs))
        # The exporter puts mutated tensors, if it keeps them, after the user's outputs.
        return converted(*args, **kwargs)[:count]

    return run


# ONNX has no translation for some ops, and its runtime leaves out some dtypes.
_REFUSALS = (
    Refusal("onnx-export", "torch/onnx/", r"DispatchError: No ONNX function found for "),
    Refusal(
        "onnx-export run",
        "onnxruntime/",
        r"NotImplemented: \[ONNXRuntimeError\] : 9 : NOT_IMPLEMENTED : Could not find an implementation",
    ),
)
_PACKAGES = {"onnx": "onnx", "onnxscript": "onnxscript", "onnxruntime": "onnxruntime"}
TRAITS = Traits(
    170,
    "ONNX",
    "onnx-export",
    3,
    "request",
    refusals=_REFUSALS,
    packages=_PACKAGES,
    edits=True,
    plain=True,
    warm_up=False,
    component="`torch.onnx.export`",
)
