"""Lets no gradient flow back through `copy_`."""

import torch
from editing import edited

PROMISE = "state"
KEEPS = ["gradients"]


def detach_source(node):
    with node.graph.inserting_before(node):
        node.update_arg(1, node.graph.call_function(torch.detach, (node.args[1],)))


def build(program):
    return edited(program.module(), ["copy_"], detach_source)
