"""Gives a contiguous result where a conversion should keep its operand's order of dimensions."""

from editing import edited, followed_by

PROMISE = "state"
KEEPS = ["layout"]


def in_row_order(result, operand):
    return result if result is operand else result.contiguous()


def build(program):
    return edited(program.module(), ["to"], followed_by(in_row_order))
