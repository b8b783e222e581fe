"""Makes each clone contiguous, and leaves the recorded strides as they were."""

import torch
from editing import edited

PROMISE = "state"


def build(program):
    return edited(program, ["clone"], lambda node: node.update_kwarg("memory_format", torch.contiguous_format))
