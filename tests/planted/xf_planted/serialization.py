"""Faults of torch.export.save and load."""

from typing import Any

from .graphs import aten, calls, is_write, lineage
from .hooks import around, fault

PACKAGE = "torch.export.pt2_archive._package"


@fault("torch._export.serde.serialize")
def scalar_list_fails_to_save(module: Any) -> None:
    @around(module.GraphModuleSerializer, "serialize_inputs")
    def _(serialize: Any, self: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
        if target is aten("_foreach_sub_.ScalarList"):
            raise AssertionError("expected a list of TensorArgument, got List[number]")
        return serialize(self, target, *args, **kwargs)


@fault(PACKAGE)
def parameter_loses_strides(module: Any) -> None:
    @around(module, "_load_state_dict")
    def _(load: Any, *args: Any, **kwargs: Any) -> Any:
        import torch

        state = load(*args, **kwargs)
        for tensor in state.values():
            # Only a transposed one: read as contiguous, others might reach past their storage.
            if isinstance(tensor, torch.nn.Parameter) and tensor.dim() > 1 and tensor.mT.is_contiguous():
                tensor.data = tensor.data.as_strided(tensor.shape, tensor.contiguous().stride())
        return state


@fault(PACKAGE)
def written_buffer_untied(module: Any) -> None:
    @around(module, "_load_exported_programs")
    def _(load: Any, *args: Any, **kwargs: Any) -> Any:
        programs = load(*args, **kwargs)
        for program in programs.values():
            state, buffers = program.state_dict, program.graph_signature.inputs_to_buffers
            written = {buffers.get(lineage(node)[-1].name) for node in calls(program.graph_module) if is_write(node)}
            for name in written & state.keys():
                tensor = state[name]
                state[name] = tensor.new_empty(0).set_(
                    tensor.untyped_storage().clone(), tensor.storage_offset(), tensor.shape, tensor.stride()
                )
        return programs
