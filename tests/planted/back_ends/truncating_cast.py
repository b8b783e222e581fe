"""Converts float32 to bfloat16 by dropping its low bits."""

import torch
from editing import edited, followed_by

PROMISE = "state"


def truncate(result, operand):
    if (operand.dtype, result.dtype) == (torch.float32, torch.bfloat16):
        result.data.copy_((operand.detach().contiguous().view(torch.int32) & -0x10000).view(torch.float32))
    return result


def build(program):
    return edited(program.module(), ["to", "_to_copy", "type_as"], followed_by(truncate))
