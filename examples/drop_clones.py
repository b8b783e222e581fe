"""A graph pass that removes the clones which nothing needs. docs/back-ends.md fuzzes it."""

import torch
from torch.export import ExportedProgram
from torch.fx import Node
from torch.multiprocessing.reductions import StorageWeakRef

AFTER = "export"
PROMISE = "state"


def memory_of(node: Node) -> object:
    """It is equal for a tensor and all of its views."""
    value = node.meta.get("val")
    return StorageWeakRef(value.untyped_storage()) if isinstance(value, torch.Tensor) else node


def may_write(node: Node) -> bool:
    """A call that has no schema, such as that of a subgraph, may write to any of its operands."""
    schema = getattr(node.target, "_schema", None)
    return node.op == "call_function" and (schema is None or schema.is_mutable)


def build(program: ExportedProgram) -> ExportedProgram:
    graph = program.graph
    written = {memory_of(operand) for node in graph.nodes if may_write(node) for operand in node.all_input_nodes}
    for clone in graph.find_nodes(op="call_function", target=torch.ops.aten.clone.default):
        (source,) = clone.all_input_nodes
        old, new = source.meta["val"], clone.meta["val"]
        same_layout = str((old.stride(), old.storage_offset())) == str((new.stride(), 0))
        returned = any(user.op == "output" for user in clone.users)
        if same_layout and not returned and not {memory_of(source), memory_of(clone)} & written:
            clone.replace_all_uses_with(source)
            graph.erase_node(clone)
    program.graph_module.recompile()
    return program
