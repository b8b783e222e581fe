"""One-line faults, each in a step of its own and with several symptoms, to score blame and grouping on."""

from .hooks import rewrite

REFS = "torch._refs"
CONVERTERS = "tvm.relax.frontend.torch.base_fx_graph_translator"

rewrite(
    "inlined_results_reversed",
    "torch._export.utils",
    "new_output[get_item_node.args[1]],",
    "new_output[~get_item_node.args[1] if len(new_output) == 2 else get_item_node.args[1]],",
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
    "tril_mask_transposed",
    REFS,
    '"tril: input tensor must have at least 2 dimensions"\n    )\n    h, w =',
    '"tril: input tensor must have at least 2 dimensions"\n    )\n    w, h =',
)
rewrite(
    "index_add_along_the_first",
    "torch._decomp.decompositions",
    "out = index_put(x1, idx, tensor, accumulate=True)",
    "out = index_put(x1, idx[-1:], tensor, accumulate=True)",
)
rewrite(
    "zeros_like_ignores_dtype",
    REFS,
    "a,\n        False if (dtype or a.dtype) == torch.bool else 0,\n        dtype=dtype,",
    "a,\n        False if (dtype or a.dtype) == torch.bool else 0,\n        dtype=None,",
)
rewrite(
    "stacked_in_front",
    REFS,
    "result_sizes.insert(wrapped_dim, len(tensors))",
    "result_sizes.insert(0, len(tensors))",
)
rewrite(
    "joined_along_the_last",
    CONVERTERS,
    "relax.op.concat(args[0], axis=axis))",
    "relax.op.concat(args[0], axis=-1))",
)
rewrite(
    "sum_ignores_keepdim",
    CONVERTERS,
    "relax.op.sum(x, dim, keepdims=keepdim))",
    "relax.op.sum(x, dim))",
)
rewrite(
    "squeezes_every_dimension",
    CONVERTERS,
    "relax.op.squeeze(x, dim))",
    "relax.op.squeeze(x))",
)
rewrite(
    "gathered_along_the_first",
    CONVERTERS,
    "relax.op.gather_elements(x, index, axis=dim))",
    "relax.op.gather_elements(x, index))",
)
