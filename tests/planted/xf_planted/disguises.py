"""Regressions that look like something else: a clean refusal, an error worded as one, or a known fault."""

from typing import Any

from .canaries import canary
from .functionalization import DECOMPOSE, PROGRAM
from .graphs import Node, argument, calls, edit, is_op, set_argument
from .hooks import around, fault
from .program_importer import PROGRAM_IMPORTER
from .serialization import PACKAGE
from .tracing import TRACE, after_tracer


@fault(PROGRAM_IMPORTER)
def flip_converter_withdrawn(module: Any) -> None:
    @around(module.ExportedProgramImporter, "create_convert_map")
    def _(create: Any, self: Any) -> Any:
        return {name: convert for name, convert in create(self).items() if name != "flip.default"}

    @around(module.ExportedProgramImporter, "_check_unsupported_func_type")
    def _(check: Any, self: Any, nodes: list[Node]) -> None:
        if any(is_op(node, "flip") for node in nodes):
            canary("flip_converter_withdrawn")
        check(self, nodes)


@fault(TRACE)
def addcmul_breaks_the_graph(module: Any) -> None:
    def slip(node: Node) -> None:
        from torch._dynamo.exc import unimplemented

        if is_op(node, "addcmul_") and canary("addcmul_breaks_the_graph"):
            unimplemented(gb_type="Unsupported Tensor.addcmul_() call", context="", explanation="", hints=[])

    after_tracer(module, "_strict_export", slip)


@fault(PROGRAM)
def tril_fails_as_unsupported(module: Any) -> None:
    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        if options["python_decomp_table"] and any(is_op(node, "tril") for node in calls(program.graph_module)):
            canary("tril_fails_as_unsupported")
            raise KeyError("unsupported node in the table of decompositions: not implemented")
        return decompose(program, **options)


@fault(PACKAGE)
def loaded_guard_rejects_example(module: Any) -> None:
    @around(module, "_load_exported_programs")
    def _(load: Any, *args: Any, **kwargs: Any) -> Any:
        import torch

        programs = load(*args, **kwargs)
        for program in programs.values():
            for node in program.graph.find_nodes(op="placeholder"):
                value = node.meta.get("val")
                given = node.name in program.graph_signature.user_inputs and isinstance(value, torch.Tensor)
                if given and canary("loaded_guard_rejects_example", value.dtype == torch.int16 and value.dim() == 2):
                    node.meta["val"] = value.new_empty((value.shape[0], value.shape[1] + 1))
        return programs


@fault(PROGRAM_IMPORTER)
def where_casts_in_place_of_failing(module: Any) -> None:
    """Operands of two dtypes are a known error, which this turns into a wrong result."""

    @around(module.ExportedProgramImporter, "_where")
    def _(convert: Any, self: Any, node: Node) -> Any:
        from tvm import relax

        condition, x, y = (self.env[arg] for arg in node.args)
        if not canary("where_casts_in_place_of_failing", x.ty.dtype != y.ty.dtype):
            return convert(self, node)
        return self.block_builder.emit(relax.op.where(condition, x, relax.op.astype(y, x.ty.dtype.dtype)))


@fault(PROGRAM)
def touching_windows_written_as_one(module: Any) -> None:
    """A write through unfold is a known fault where the windows leave gaps. This breaks those that leave none."""

    def slip(node: Node) -> None:
        if not is_op(node, "unfold_backward"):
            return
        if canary("touching_windows_written_as_one", argument(node, "size") == argument(node, "step") > 1):
            set_argument(node, "step", 1)

    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        result = decompose(program, **options)
        edit(result.graph_module, slip)
        return result
