"""Faults of torch.export.save and load."""

from typing import Any

from .canaries import canary
from .graphs import Slip, aten, calls, edit, is_write, lineage
from .hooks import around, fault

PACKAGE = "torch.export.pt2_archive._package"


def after_loading(module: Any, slip: Slip) -> None:
    @around(module, "_load_exported_programs")
    def _(load: Any, *args: Any, **kwargs: Any) -> Any:
        programs = load(*args, **kwargs)
        for program in programs.values():
            edit(program.graph_module, slip)
        return programs


@fault("torch._export.serde.serialize")
def scalar_list_fails_to_save(module: Any) -> None:
    @around(module.GraphModuleSerializer, "serialize_inputs")
    def _(serialize: Any, self: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
        if target is aten("_foreach_sub_.ScalarList") and canary("scalar_list_fails_to_save"):
            raise AssertionError("expected a list of TensorArgument, got List[number]")
        return serialize(self, target, *args, **kwargs)


@fault(PACKAGE)
def parameter_loses_strides(module: Any) -> None:
    @around(module, "_load_state_dict")
    def _(load: Any, *args: Any, **kwargs: Any) -> Any:
        import torch

        state = load(*args, **kwargs)
        for tensor in state.values():
            if not isinstance(tensor, torch.nn.Parameter):
                continue
            # Only a transposed one: read as contiguous, others might reach past their storage.
            is_transposed = tensor.dim() > 1 and tensor.mT.is_contiguous()
            canary("parameter_loses_strides", is_transposed and not tensor.is_contiguous())
            if is_transposed:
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
            storages = [each.untyped_storage() for each in state.values()]
            for name in written & state.keys():
                tensor = state[name]
                owners = sum(each.data_ptr() == tensor.untyped_storage().data_ptr() for each in storages)
                canary("written_buffer_untied", owners > 1)
                state[name] = tensor.new_empty(0).set_(
                    tensor.untyped_storage().clone(), tensor.storage_offset(), tensor.shape, tensor.stride()
                )
        return programs
