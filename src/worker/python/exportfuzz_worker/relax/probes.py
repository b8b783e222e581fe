"""Records every value that PyTorch computes for a graph, and makes the graph return copies of the same values."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import GraphModule, Node

from ..blame.frozen import copied
from ..check import graphs, tensors
from ..subject.arguments import Args


@dataclass(frozen=True)
class Probe:
    """The value of the node `read`, just after `node` ran. They differ where `node` wrote to `read`'s memory."""

    node: Node
    read: Node
    value: torch.Tensor
    operands: Any  # This is a copy of what `node` was given, if a step is to be blamed.


class _Recorder(torch.fx.Interpreter):
    def __init__(self, module: GraphModule, filler: int, keep_operands: bool) -> None:
        # The interpreter's own collection drops each value after its last use, so only live ones are read again.
        super().__init__(module, garbage_collect_values=True)
        self.probes: list[Probe] = []
        self._filler = filler
        self._keep_operands = keep_operands

    def run_node(self, n: Node) -> Any:
        live = [(node, value, value._version) for node, value in self.env.items() if isinstance(value, torch.Tensor)]
        operands = copied(self.fetch_args_kwargs_from_env(n)) if self._keep_operands else None
        result = super().run_node(n)
        if not n.op.startswith("call_"):
            return result
        if isinstance(result, torch.Tensor):
            if graphs.leaves_uninitialised(graphs.target_name(n)):
                result.detach().fill_(self._filler)
            self.probes.append(Probe(n, n, tensors.host_copy(result), operands))
        for node, value, version in live:
            if value._version != version and node not in self.user_to_last_uses.get(n, ()):
                self.probes.append(Probe(n, node, tensors.host_copy(value), operands))
        return result


def record(module: GraphModule, args: Args, filler: int, keep_operands: bool) -> list[Probe]:
    """Uninitialised memory is set to `filler`, so that two recordings tell which elements mean anything."""
    recorder = _Recorder(module, filler, keep_operands)
    with torch.no_grad():
        recorder.run(*args, enable_io_processing=False)
    return recorder.probes


def returning(module: GraphModule, probes: list[Probe]) -> GraphModule:
    """A copy of the graph that ends at the last probe and returns them all."""
    probed = graphs.editable_copy(module)
    graph = probed.graph
    nodes = {node.name: node for node in graph.nodes}
    is_aten = any("val" in node.meta for node in graph.nodes)
    copies = []
    for probe in probes:
        read = nodes[probe.read.name]
        with graph.inserting_after(nodes[probe.node.name]):
            if is_aten:
                copies.append(graph.call_function(torch.ops.aten.clone.default, (read,)))
            else:
                copies.append(graph.call_method("clone", (read,)))
        copies[-1].meta.update(read.meta)
    *body, output = nodes.values()
    output.args = (tuple(copies),)
    for node in reversed(body[body.index(nodes[probes[-1].node.name]) + 1 :]):
        if node.op != "placeholder":
            graph.erase_node(node)
    return probed
