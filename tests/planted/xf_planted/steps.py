"""One-line faults, each in a step of its own and with several symptoms, to score blame and grouping on."""

from .hooks import rewrite

REFS = "torch._refs"
CONVERTERS = "tvm.relax.frontend.torch.base_fx_graph_translator"

rewrite(
    "pieces_of_two_tensors_mixed",
    "torch.export.exported_program",
    'new_id = f"{node_id[source]}.{idx}"',
    'new_id = f"{source.target}.{idx}"',
)
rewrite(
    "tensor_list_loaded_backwards",
    "torch._export.serde.serialize",
    "result = [self.serialized_name_to_node[arg.name] for arg in value]",
    "result = [self.serialized_name_to_node[arg.name] for arg in value[::-1]]",
)
rewrite(
    "masked_fill_promotes",
    REFS,
    "    value = _maybe_convert_to_dtype(value, a.dtype)\n    r = torch.where(mask",
    "    r = torch.where(mask",
)
rewrite(
    "flat_roll_stays_flat",
    REFS,
    "torch.roll(torch.flatten(a), shifts, 0).view(a.shape)",
    "torch.roll(torch.flatten(a), shifts, 0)",
)
rewrite(
    "moving_drops_dtype",
    "torch.export.passes",
    "kwargs = node.kwargs.copy()",
    "kwargs = {k: v for k, v in node.kwargs.items() if k != 'dtype'}",
)
rewrite(
    "index_add_along_the_first",
    "torch._decomp.decompositions",
    "out = index_put(x1, idx, tensor, accumulate=True)",
    "out = index_put(x1, idx[-1:], tensor, accumulate=True)",
)
rewrite(
    "new_ones_reverses_sizes",
    REFS,
    "size,\n        True if (dtype or a.dtype)",
    "size[::-1],\n        True if (dtype or a.dtype)",
)
rewrite(
    "stacked_in_front",
    REFS,
    "result_sizes.insert(wrapped_dim, len(tensors))",
    "result_sizes.insert(0, len(tensors))",
)
rewrite(
    "split_along_the_first",
    CONVERTERS,
    "relax.op.split(x, n_section, dim))\n\n    def _squeeze",
    "relax.op.split(x, n_section))\n\n    def _squeeze",
)
rewrite(
    "range_starts_at_zero",
    CONVERTERS,
    "        if start_end_step[0] is None:\n",
    "        if start_end_step[0] is None or len(node.args) == 2:\n",
)
rewrite(
    "full_reverses_sizes",
    CONVERTERS,
    "size = relax.ShapeExpr(args[0] if isinstance(args[0], list | tuple) else (args[0],))\n        torch_dtype",
    "size = relax.ShapeExpr(args[0][::-1])\n        torch_dtype",
)
rewrite(
    "gathered_along_the_first",
    CONVERTERS,
    "relax.op.gather_elements(x, index, axis=dim))",
    "relax.op.gather_elements(x, index))",
)
