"""PyTorch's own pass against common subexpressions, which takes 1 and 1.0 for one argument."""

from torch.fx.passes.dialect.common.cse_pass import CSEPass

AFTER = "functional"
SOURCES = ["torch.fx.passes"]


def build(program):
    program.graph_module.graph = CSEPass()(program.graph_module).graph_module.graph
    return program.module()
