"""Faults of TVM's importer of exported programs. Those of copy_ are in the fx importer too."""

from typing import Any

from .canaries import canary
from .fx_importer import FX_IMPORTER
from .graphs import Node
from .hooks import around, fault

PROGRAM_IMPORTER = "tvm.relax.frontend.torch.exported_program_translator"


def _copy_conversion(module: Any) -> tuple[Any, str]:
    if module.__name__ == FX_IMPORTER:
        return module.TorchFXImporter, "_inplace_copy"
    return module.ExportedProgramImporter, "_copy_"


def _cast_like(importer: Any, tensor: Any, model: Any) -> Any:
    from tvm import relax

    return importer.block_builder.emit(relax.op.astype(tensor, model.ty.dtype.dtype))


# The conversion reads only the type of the destination, so each fault shows it one that needs no such step.
@fault(PROGRAM_IMPORTER, FX_IMPORTER)
def copy_drops_cast(module: Any) -> None:
    @around(*_copy_conversion(module))
    def _(convert: Any, self: Any, node: Node) -> Any:
        destination, source = self.env[node.args[0]], self.env[node.args[1]]
        canary("copy_drops_cast", destination.ty.dtype != source.ty.dtype)
        self.env[node.args[0]] = _cast_like(self, destination, source)
        return convert(self, node)


@fault(PROGRAM_IMPORTER, FX_IMPORTER)
def copy_drops_broadcast(module: Any) -> None:
    @around(*_copy_conversion(module))
    def _(convert: Any, self: Any, node: Node) -> Any:
        destination, source = self.env[node.args[0]], self.env[node.args[1]]
        canary("copy_drops_broadcast", str(destination.ty.shape) != str(source.ty.shape))
        self.env[node.args[0]] = _cast_like(self, source, destination)
        return convert(self, node)


@fault(PROGRAM_IMPORTER)
def trunc_imported_as_floor(module: Any) -> None:
    @around(module.ExportedProgramImporter, "create_convert_map")
    def _(create: Any, self: Any) -> Any:
        conversions = create(self)
        floor = conversions["floor.default"]

        def convert(node: Node) -> Any:
            canary("trunc_imported_as_floor", "float" in str(self.env[node.args[0]].ty.dtype))
            return floor(node)

        return conversions | {"trunc.default": convert}
