"""Finds the line of the user's source that a call, a graph node or an exception comes from."""

import functools
import importlib.util
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from types import CodeType

import torch

from ..runtime.channel import Json

# A file and a line.
Line = tuple[str, int]
NOWHERE: Line = ("", 0)

WORKER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MACHINERY = (WORKER, os.path.dirname(torch.__file__) + os.sep, "<")
_BACKENDS = ("tvm/", "tvm_ffi/", "python/tvm_ffi/", "onnx/", "onnxscript/", "onnxruntime/", "executorch/")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep

# The files and folders of users' pipelines are added as they are loaded.
back_ends: list[str] = []


def of_package(name: str) -> list[str]:
    """Its folders, or its one file. Empty if it cannot be found."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    folders = [folder + os.sep for folder in (spec and spec.submodule_search_locations) or ()]
    return folders or ([spec.origin] if spec and spec.origin and spec.has_location else [])


def short_path(path: str) -> str:
    """Relative to where its package is installed, if it is."""
    for folder in ("/site-packages/", "/dist-packages/"):
        if folder in path:
            return path.rpartition(folder)[2]
    # A package that is used from its source tree.
    for name in ("torch", "tvm", "tvm_ffi", "onnx", "onnxscript", "onnxruntime"):
        home = os.path.dirname(getattr(sys.modules.get(name), "__file__", None) or "")
        if home and path.startswith(home + os.sep):
            return name + path.removeprefix(home)
    return path


def function_of(code: CodeType) -> str:
    """It has its class's name in front. A closure goes by the function that made it."""
    name = str(getattr(code, "co_qualname", ""))
    # TVM rebuilds a traceback that has crossed C++, from frames that have only their plain names.
    return name.partition(".<locals>")[0] if name.endswith(code.co_name) else code.co_name


def is_target(path: str) -> bool:
    """Whether it belongs to PyTorch, to a back end, or to a user's pipeline."""
    return short_path(path).startswith(("torch/", *_BACKENDS)) or path.startswith(tuple(back_ends))


@functools.cache
def is_model_code(path: str) -> bool:
    """Whether it belongs to the model or to a library that it uses, rather than to what runs the model."""
    standard = path.startswith(_STANDARD_LIBRARY) and "-packages/" not in path
    return not standard and not path.startswith((*_MACHINERY, *back_ends))


def of_node(node: torch.fx.Node) -> list[Line]:
    """Innermost first. Some versions of PyTorch record only the frames of `forward` methods."""
    found = re.findall(r'^ *File "(.*)", line (\d+)', node.meta.get("stack_trace") or "", re.MULTILINE)
    return [(file, int(line)) for file, line in reversed(found) if is_model_code(file)]


def describe(stack: Iterable[Line]) -> Json | None:
    """The innermost line that is the user's own, or failing that a library's. `stack` is innermost first."""
    lines = [(file, line) for file, line in stack if is_model_code(file) and not short_path(file).startswith(_BACKENDS)]
    if not lines:
        return None
    file, line = next((each for each in lines if short_path(each[0]) == each[0]), lines[0])
    inner = short_path(lines[0][0])
    return {
        "file": file,
        "line": line,
        "code": linecache.getline(file, line).strip(),
        "library": "" if inner == lines[0][0] else f"{inner}:{lines[0][1]}",
    }
