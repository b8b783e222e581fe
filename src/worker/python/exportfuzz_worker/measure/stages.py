"""The stages whose cost is measured. Each calls the target just as a user would."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.export import ExportedProgram

from ..relax import route
from ..subject.subject import Subject

Work = Callable[[], Any]


@dataclass(frozen=True)
class Stage:
    # The stage whose product this one starts from.
    parent: str | None
    # Sets up, off the clock, given the subject and the parent's product. Returns the work to measure.
    prepare: Callable[[Subject, Any], Work]
    # The size of the graph in what the work returned.
    nodes: Callable[[Any], int] | None = None
    # Whether it runs Dynamo, which makes guards.
    guarded: bool = False


def _export(subject: Subject, strict: bool) -> Work:
    module, args = subject.module(), subject.inputs(0)
    if strict:
        torch.compiler.reset()
    return lambda: torch.export.export(module, args, strict=strict)


def _dynamo(subject: Subject, _: None) -> Work:
    graphs: list[torch.fx.GraphModule] = []

    def keep(graph: torch.fx.GraphModule, example_inputs: Any) -> Any:
        graphs.append(graph)
        return graph.forward

    torch.compiler.reset()
    compiled, args = torch.compile(subject.module(), backend=keep, fullgraph=True), subject.inputs(0)

    def work() -> list[torch.fx.GraphModule]:
        compiled(*args)
        return graphs

    return work


def _saveload(_: Subject, program: ExportedProgram) -> Work:
    def work() -> ExportedProgram:
        file = io.BytesIO()
        torch.export.save(program, file)
        file.seek(0)
        return torch.export.load(file)

    return work


def _relax_import(subject: Subject, program: ExportedProgram) -> Work:
    from tvm.relax.frontend.torch import from_exported_program

    if subject.device != "cpu":
        program = route.on_host(program)
    return lambda: from_exported_program(program, run_ep_decomposition=False)


def _tvm_compile(subject: Subject, module: Any) -> Work:
    import tvm

    if subject.device == "cuda":
        return lambda: route.compile_for_gpu(module, tvm.target.Target.from_device(tvm.cuda()))
    return lambda: tvm.compile(module, "llvm")


def _nodes(owner: ExportedProgram | torch.fx.GraphModule) -> int:
    return len(owner.graph.nodes)


def _bindings(module: Any) -> int:
    return sum(len(block.bindings) for block in module["main"].body.blocks)


STAGES = {
    "export": Stage(None, lambda subject, _: _export(subject, strict=False), _nodes),
    "strict": Stage(None, lambda subject, _: _export(subject, strict=True), _nodes, guarded=True),
    "dynamo": Stage(None, _dynamo, lambda graphs: sum(map(_nodes, graphs)), guarded=True),
    "saveload": Stage("export", _saveload, _nodes),
    "decompose": Stage("export", lambda _, program: program.run_decompositions, _nodes),
    "relax-import": Stage("decompose", _relax_import, _bindings),
    "tvm-compile": Stage("relax-import", _tvm_compile),
}


def children(parent: str | None) -> list[str]:
    return [name for name, stage in STAGES.items() if stage.parent == parent]


def lineage(name: str | None) -> list[str]:
    """The stage, after those that it needs."""
    return [] if name is None else [*lineage(STAGES[name].parent), name]


def below(name: str) -> list[str]:
    """All the stages that need this one."""
    return [each for child in children(name) for each in (child, *below(child))]
