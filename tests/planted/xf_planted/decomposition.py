"""Faults of the default decomposition table."""

from collections.abc import Callable
from typing import Any

from .canaries import canary
from .functionalization import DECOMPOSE, PROGRAM
from .graphs import Node, aten, is_op, misread
from .hooks import around, fault


def _replace_rule(module: Any, op: str, rule: Callable[..., Any]) -> None:
    """The rule receives the table's own before the op's arguments."""

    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, *, python_decomp_table: dict[Any, Any], **options: Any) -> Any:
        table = dict(python_decomp_table)
        if sound := table.get(aten(op)):
            table[aten(op)] = lambda *args, **kwargs: rule(sound, *args, **kwargs)
        return decompose(program, python_decomp_table=table, **options)


@fault(PROGRAM)
def heaviside_ignores_values(module: Any) -> None:
    def rule(sound: Any, x: Any, values: Any) -> Any:
        canary("heaviside_ignores_values")
        return sound(x, values.new_zeros(values.shape))

    _replace_rule(module, "heaviside.default", rule)


@fault(PROGRAM)
def stack_wraps_dim_too_early(module: Any) -> None:
    def rule(sound: Any, tensors: list[Any], dim: int = 0) -> Any:
        canary("stack_wraps_dim_too_early", -tensors[0].dim() <= dim < 0)
        return sound(tensors, max(dim + tensors[0].dim(), 0) if dim < 0 else dim)

    _replace_rule(module, "stack.default", rule)


@fault(PROGRAM)
def triu_indices_narrowed(module: Any) -> None:
    def slip(node: Node) -> None:
        import torch

        if is_op(node, "triu_indices"):
            canary("triu_indices_narrowed", node.kwargs.get("dtype") != torch.int32)
            node.update_kwarg("dtype", torch.int32)

    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        if not options["python_decomp_table"]:
            return decompose(program, **options)
        with misread(program.graph_module, slip):
            return decompose(program, **options)
