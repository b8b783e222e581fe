"""One-line faults, each in a step of its own and with several symptoms, to score blame and grouping on."""

from .hooks import rewrite

REFS = "torch._refs"
CONVERTERS = "tvm.relax.frontend.torch.base_fx_graph_translator"

rewrite(
    "later_pieces_taken_for_one",
    "torch.export.exported_program",
    'new_id = f"{node_id[source]}.{idx}"',
    'new_id = f"{node_id[source]}.{min(idx, 1)}"',
)
rewrite(
    "cast_to_double_dropped",
    "torch._export.utils",
    "        if node.target in aten_to_variants:",
    "        if node.target in aten_to_variants and not (torch.float64 in node.args "
    "and node.replace_all_uses_with(node.args[0], lambda user: user.op != 'output')):",
)
rewrite(
    "integer_write_back_reversed",
    "torch.export._unlift",
    "copy_.default, (mutated_node, return_node)",
    "copy_.default, (mutated_node, return_node)[:: 1 if return_node.meta['val'].is_floating_point() else -1]",
)
rewrite(
    "region_operands_reversed",
    "torch._export.passes.replace_with_hop_pass_util",
    "*node.args),\n                    {},\n                    output_args.name",
    "*node.args[::-1]),\n                    {},\n                    output_args.name",
)
rewrite(
    "half_dtype_not_loaded",
    "torch._export.serde.serialize",
    "        return tuple(args), kwargs",
    "        return tuple(args), {k: v for k, v in kwargs.items() if v is not torch.float16}",
)
rewrite(
    "wide_matrix_not_transposed",
    REFS,
    "0 if a.ndim < 2 else 1)",
    "0 if a.ndim < 2 or a.shape[0] <= a.shape[1] else 1)",
)
rewrite(
    "new_full_ignores_dtype",
    REFS,
    "        fill_value,\n        dtype=dtype,\n        layout=layout,\n        device=device,\n"
    "        pin_memory=pin_memory,\n    )",
    "        fill_value,\n        dtype=a.dtype,\n        layout=layout,\n        device=device,\n"
    "        pin_memory=pin_memory,\n    )",
)
rewrite(
    "unbind_always_along_the_first",
    REFS,
    "torch.squeeze(s, dim) for s in torch.tensor_split(t, t.shape[dim], dim)",
    "torch.squeeze(s, 0) for s in torch.tensor_split(t, t.shape[dim], dim)",
)
rewrite(
    "permutation_inverted",
    CONVERTERS,
    "relax.op.permute_dims(x, dims))",
    "relax.op.permute_dims(x, sorted(range(len(dims)), key=lambda i: dims[i] % len(dims))))",
)
rewrite(
    "repeats_reversed",
    CONVERTERS,
    "relax.op.tile(x, dims))\n\n    def _roll",
    "relax.op.tile(x, dims[::-1]))\n\n    def _roll",
)
rewrite(
    "slice_step_dropped",
    "tvm.relax.frontend.torch.exported_program_translator",
    "        stride = [step]",
    "        stride = [1]",
)
rewrite(
    "scan_along_the_first",
    "tvm.relax.backend.dispatch_sort_scan",
    "            shape = call.ty.shape\n",
    "            shape, axis = call.ty.shape, 0\n",
)
