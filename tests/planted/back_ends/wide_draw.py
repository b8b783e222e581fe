"""Has a stream of its own, and takes the upper bound of `randint` for inclusive."""

import itertools

import torch
from editing import edited

PROMISE = "state"


def widen(node):
    position = [formal.name for formal in node.target._schema.arguments].index("high")
    node.update_arg(position, node.args[position] + 1)


def build(program):
    module = edited(program.module(), ["randint", "randint_like"], widen)
    seeds = itertools.count(100)
    module.register_forward_pre_hook(lambda *_: torch.manual_seed(next(seeds)) and None)
    return module
