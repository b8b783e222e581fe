"""Holds the types that TVM's importer declares against those of PyTorch."""

import itertools
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch

from ..check import tensors
from ..runtime.channel import Json


def declared(of_tvm: Any, expected: Json) -> Json:
    """Gives `expected` the dtype and the sizes that TVM declares, as far as it knows them."""
    if not hasattr(of_tvm, "ndim"):
        return expected
    dtype = str(getattr(of_tvm.dtype, "dtype", of_tvm.dtype) or "void")
    sizes = [getattr(size, "value", None) for size in getattr(of_tvm.shape, "values", ())]
    shape = expected["shape"] if of_tvm.ndim in (-1, len(expected["shape"])) else [-1] * of_tvm.ndim
    shape = [size if isinstance(size, int) else real for real, size in itertools.zip_longest(shape, sizes)]
    return expected | {"dtype": expected["dtype"] if dtype == "void" else dtype, "shape": shape}


def _wrong_aspects(node: torch.fx.Node, imported: Any) -> list[str]:
    value = node.meta.get("val")
    if not isinstance(value, torch.Tensor) or not all(isinstance(size, int) for size in value.shape):
        return []
    expected = {"dtype": tensors.dtype_name(value), "shape": list(value.shape)}
    actual = declared(getattr(imported, "ty", getattr(imported, "struct_info", None)), expected)
    return [aspect for aspect in expected if actual[aspect] != expected[aspect]]


def checking(reply: Json, do_import: Callable[[], Any]) -> Any:
    """Imports an exported program, and notes in the reply which of its nodes get a wrong dtype or shape."""
    from tvm.relax.frontend.torch.exported_program_translator import ExportedProgramImporter

    importers, usual = [], ExportedProgramImporter.from_exported_program

    def keeping(importer: Any, *args: Any, **kwargs: Any) -> Any:
        importers.append(importer)
        return usual(importer, *args, **kwargs)

    with mock.patch.object(ExportedProgramImporter, "from_exported_program", keeping):
        module = do_import()
    wrong = {node.name: _wrong_aspects(node, imported) for node, imported in importers[0].env.items()}
    reply.setdefault("mistyped_nodes", []).extend(filter(wrong.get, wrong))
    reply["misshapen"] = any("shape" in aspects for aspects in wrong.values())
    return module
