"""Faults that leave no single wrong edit in a graph, for the tests of blame."""

from .hooks import rewrite

rewrite(
    "region_operands_reversed",
    "torch._export.passes.replace_with_hop_pass_util",
    "*node.args),\n                    {},\n                    output_args.name",
    "*node.args[::-1]),\n                    {},\n                    output_args.name",
)
rewrite(
    "wide_matrix_not_transposed",
    "torch._refs",
    "0 if a.ndim < 2 else 1)",
    "0 if a.ndim < 2 or a.shape[0] <= a.shape[1] else 1)",
)
rewrite(
    "inlined_results_reversed",
    "torch._export.utils",
    "new_output[get_item_node.args[1]],",
    "new_output[~get_item_node.args[1] if len(new_output) == 2 else get_item_node.args[1]],",
)
