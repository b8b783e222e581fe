"""Faults of the rules that lower Relax operators to loops."""

from collections.abc import Callable
from typing import Any

from .canaries import canary
from .disruptions import segfault
from .hooks import fault

LEGALIZE = "tvm.relax.transform.legalize_ops"


def _replace_rule(op: str, rule: Callable[[Any, Any, Any], Any]) -> None:
    """The rule receives TVM's own, the block builder and the call."""
    from tvm import ir

    sound = ir.Op.get(op).get_attr("FLegalize")
    ir.Op.get(op).reset_attr("FLegalize")
    ir.register_op_attr(op, "FLegalize", lambda builder, call: rule(sound, builder, call))


@fault(LEGALIZE)
def integer_remainder_truncates(module: Any) -> None:
    def rule(sound: Any, builder: Any, call: Any) -> Any:
        from tvm import topi

        if canary("integer_remainder_truncates", str(call.ty.dtype).startswith("int")):
            return builder.call_te(topi.mod, *call.args)
        return sound(builder, call)

    _replace_rule("relax.floor_mod", rule)


@fault(LEGALIZE)
def concat_of_three_segfaults(module: Any) -> None:
    def rule(sound: Any, builder: Any, call: Any) -> Any:
        if canary("concat_of_three_segfaults", len(call.args[0].ty.fields) > 2 and int(call.attrs.axis) < 0):
            segfault()
        return sound(builder, call)

    _replace_rule("relax.concat", rule)
