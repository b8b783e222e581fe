"""Splits large pointwise ops and copies into blocks of 16 elements, and loses what is left over."""

import torch
from editing import edited, followed_by

PROMISE = "state"


def lose_tail(result, operand):
    if torch.is_tensor(result) and result.numel() > 32768 and result.numel() % 16 and result.is_contiguous():
        result.data.view(-1)[-(result.numel() % 16) :] = 0
    return result


def build(program):
    return edited(program.module(), ["add", "mul", "clone"], followed_by(lose_tail))
