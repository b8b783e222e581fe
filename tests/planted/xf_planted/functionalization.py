"""Faults of run_decompositions that show with any table, the empty one too."""

from typing import Any

from .canaries import canary
from .graphs import (
    Node,
    Slip,
    argument,
    aten,
    calls,
    edit,
    is_op,
    is_write,
    is_written_through,
    lineage,
    misread,
    set_argument,
    views_behind,
    writes_after,
)
from .hooks import around, fault

PROGRAM = "torch.export.exported_program"
DECOMPOSE = "_decompose_exported_program"


def before_decomposing(module: Any, slip: Slip) -> None:
    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        with misread(program.graph_module, slip):
            return decompose(program, **options)


def with_default_table(module: Any, before: Slip = lambda node: None, after: Slip = lambda node: None) -> None:
    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        if not options["python_decomp_table"]:
            return decompose(program, **options)
        with misread(program.graph_module, before):
            result = decompose(program, **options)
        edit(result.graph_module, after)
        return result


@fault(PROGRAM)
def diagonal_write_mirrored(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "diagonal_scatter"):
            return
        shape = node.meta["val"].shape
        # Compared as text, because comparing symbolic sizes would add a guard.
        is_square = str(shape[argument(node, "dim1")]) == str(shape[argument(node, "dim2")])
        if canary("diagonal_write_mirrored", is_square and argument(node, "offset")):
            set_argument(node, "offset", -argument(node, "offset"))

    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        result = decompose(program, **options)
        edit(result.graph_module, slip)
        return result


@fault(PROGRAM)
def expanded_view_goes_stale(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "expand"):
            return
        base_changes = any(lineage(write)[-1] is lineage(node)[-1] for write in writes_after(node))
        if canary("expanded_view_goes_stale", base_changes and not is_written_through(node)):
            node.target = aten("expand_copy.default")

    before_decomposing(module, slip)


@fault(PROGRAM)
def transient_view_write_not_found(module: Any) -> None:
    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        buffers = program.graph_signature.inputs_to_buffers
        for node in calls(program.graph_module):
            if is_write(node) and views_behind(node):
                name = buffers.get(lineage(node)[-1].name)
                if canary("transient_view_write_not_found", name in program.graph_signature.non_persistent_buffers):
                    raise KeyError(name)
        return decompose(program, **options)
