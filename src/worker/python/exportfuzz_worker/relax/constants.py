"""Keeps arguments and results that are no tensors from TVM, which takes none. Export has fixed their values."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, ExportGraphSignature, OutputKind

from ..check import graphs, observe, tensors


def _is_constant(spec: Any) -> bool:
    return isinstance(spec.arg, ConstantArgument)


def without(program: ExportedProgram) -> ExportedProgram:
    inputs, outputs = program.graph_signature.input_specs, program.graph_signature.output_specs
    if not any(map(_is_constant, [*inputs, *outputs])):
        return program
    module = graphs.editable_copy(program.graph_module)
    (output,) = module.graph.find_nodes(op="output")
    output.args = (tuple(x for x, spec in zip(output.args[0], outputs, strict=True) if not _is_constant(spec)),)
    for node, spec in zip(module.graph.find_nodes(op="placeholder"), inputs, strict=True):
        if _is_constant(spec) and not node.users:
            module.graph.erase_node(node)
    stripped = copy.copy(program)
    stripped._graph_module = module
    stripped._graph_signature = ExportGraphSignature(
        [spec for spec in inputs if not _is_constant(spec)], [spec for spec in outputs if not _is_constant(spec)]
    )
    return stripped


def hidden(build: Callable[..., Any]) -> Callable[..., Any]:
    """Gives `build` the program without them, and what it builds a flat list of tensors."""

    @functools.wraps(build)
    def build_without(program: ExportedProgram, **options: Any) -> Callable[..., Any]:
        built = build(without(program), **options)
        specs: list[Any] = [
            spec for spec in program.graph_signature.output_specs if spec.kind == OutputKind.USER_OUTPUT
        ]

        def run(*args: Any, **kwargs: Any) -> list[Any]:
            results: list[Any] = built(*tensors.among(observe.leaves_of((args, kwargs))))
            for position, spec in enumerate(specs):
                if _is_constant(spec):
                    results.insert(position, spec.arg.value)
            return results

        return run

    return build_without
