"""What the exported graph would do on another device: where a `.to()` copies, and which devices it has fixed."""

import contextlib
import functools

import torch
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from ..check import graphs, places
from ..check.errors import TargetError
from ..check.trial import Skip, Trial
from ..devices.device_calls import DeviceWatcher
from ..runtime.channel import Json
from .common.pipeline import Traits

PROMISE = "state"


def build(program: ExportedProgram) -> ExportedProgram:
    return program


def _source_call(node: Node) -> tuple[places.Line, str]:
    """The line and the name of the call that the node was traced from."""
    _, function = node.meta.get("torch_fn") or ("", "")
    return next(iter(places.of_node(node)), places.NOWHERE), function.partition(".")[2]


def _device(node: Node) -> object:
    return node.kwargs.get("device") or next((arg for arg in node.args if isinstance(arg, torch.device)), None)


def _fixed_devices(module: GraphModule) -> list[Json]:
    return [
        {"file": file, "line": line, "call": call, "node": graphs.target_name(node), "device": str(device)}
        for node in graphs.all_nodes(module)
        if (device := _device(node)) is not None and "_assert_tensor_metadata" not in graphs.target_name(node)
        for (file, line), call in [_source_call(node)]
    ]


def _force_copies(module: GraphModule, transfers: set[tuple[places.Line, str]]) -> None:
    """Edits the module, but not its subgraphs, which belong to the exported program: those it replaces."""
    for name, child in list(module.named_children()):
        if isinstance(child, GraphModule):
            setattr(module, name, child := graphs.editable_copy(child))
            _force_copies(child, transfers)
    for node in list(module.graph.nodes):
        target = graphs.target_name(node)
        moves = target == "to.other" or (target.startswith("to.") and _device(node) is not None)
        if moves and _source_call(node) in transfers:
            with module.graph.inserting_after(node):
                copy = module.graph.call_function(torch.ops.aten.clone.default, (node,))
            node.replace_all_uses_with(copy)
            copy.args = (node,)
    module.recompile()


def _watch(trial: Trial, force_copies: bool) -> tuple[DeviceWatcher, list[Json]]:
    module, watcher = trial.subject.module(), DeviceWatcher(force_copies)
    return watcher, trial.call_each(functools.partial(watcher.run, module), module, stage="eager")


def _lint(trial: Trial) -> None:
    if trial.subject.saved:
        raise Skip("a saved program does not say where its source took each device from")
    watcher, _ = _watch(trial, force_copies=False)
    trial.result["fixed_devices"] = fixed = _fixed_devices(trial.source().graph_module)
    # Nearly every call has a device, and few leave it in the graph.
    kept = {(node["file"], node["line"], node["call"]) for node in fixed}
    trial.result["device_calls"] = [
        {**call._asdict(), "place": places.describe(stack)} for call, stack in watcher.calls.items() if call[:3] in kept
    ]
    trial.result["written_transfers"] = list(filter(None, map(places.describe, watcher.written_transfers)))
    trial.result["premise"] = trial.call_each(trial.module_of(trial.source()))
    reference = None
    if watcher.skipped_a_copy:
        with contextlib.suppress(TargetError):
            watcher, reference = _watch(trial, force_copies=True)
    if reference is not None:
        trial.rewind()
        module = trial.module_of(trial.source())
        _force_copies(module, watcher.transfers)
        trial.result.update(calls=trial.call_each(module), reference=reference)


MUTATION_TARGET = '''
class CopyingTransfers(torch.overrides.TorchFunctionMode):
    """Makes each transfer copy, as it does when the tensor comes from another device."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        name = getattr(func, "__name__", "")
        where = kwargs.get("device", args[1] if len(args) > 1 else None)
        moves = name in ("cpu", "cuda") or (name == "to" and isinstance(where, (str, torch.device, torch.Tensor)))
        return result.clone() if moves and result is args[0] else result


def reference():
    module = M()
    forward = module.forward

    def copying_forward(*args, **kwargs):
        with CopyingTransfers():
            return forward(*args, **kwargs)

    module.forward = copying_forward
    return module


def build():
    """The exported module, with a copy in the same transfers."""
    module = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False).module()  # unless keywords
    module = torch.export.export(M(), *inputs(), dynamic_shapes=dynamic_shapes, strict=False).module()  # if keywords
    print(module.graph)
    for part in [m for m in module.modules() if isinstance(m, torch.fx.GraphModule)]:
        for node in list(part.graph.nodes):
            call = node.meta.get("torch_fn", ("", ""))[1].rpartition(".")[2]
            transfers = ("aten.to.device", "aten.to.dtype_layout", "aten.to.other")
            if call in ("to", "cpu", "cuda") and str(node.target) in transfers:
                with part.graph.inserting_after(node):
                    copy = part.graph.call_function(torch.clone, (node,))
                node.replace_all_uses_with(copy)
                copy.args = (node,)
        part.recompile()
    return module
'''

BURN_IN = r'''
def names_a_device(node):
    """Whether the source line spells the device out, in which case the graph is right to keep it."""
    import re

    code = re.sub(r'File ".*', "", node.meta.get("stack_trace") or "")
    return re.search(r"""["'](cpu|cuda|sim)\b|\.(cpu|cuda)\(|\bDEVICE\b|torch\.\w+Tensor\b""", code)


if __name__ == "__main__":
    dynamic_shapes = globals().get("DYNAMIC")
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)  # unless keywords
    program = torch.export.export(M(), *inputs(), dynamic_shapes=dynamic_shapes, strict=False)  # if keywords
    graphs = [m.graph for m in program.graph_module.modules() if isinstance(m, torch.fx.GraphModule)]
    fixed = [
        node.format_node()
        for graph in graphs
        for node in graph.nodes
        if any(isinstance(arg, torch.device) for arg in (*node.args, *node.kwargs.values()))
        and "_assert_tensor_metadata" not in str(node.target)
        and not names_a_device(node)
    ]
    print("expected: no node fixes a device that the source leaves open")
    print("actual:  ", "\n          ".join(fixed) or "none does")
    raise SystemExit(1 if fixed else 0)
'''

_SCRIPTS = {"mutation-target": MUTATION_TARGET, "burn-in": BURN_IN}
TRAITS = Traits(70, "tracing", "run", 0.02, "always", takes_shared_mutation=True, lint=_lint, scripts=_SCRIPTS)
