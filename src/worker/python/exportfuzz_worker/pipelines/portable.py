"""What the exported graph would do on another device: where a `.to()` copies, and which devices it has fixed."""

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from ..check import graphs, places
from ..check.errors import TargetError
from ..check.trial import Skip, Trial
from ..devices.device_calls import DeviceWatcher
from ..runtime.channel import Json
from .common.pipeline import Script, Traits

PROMISE = "state"


def build(program: ExportedProgram) -> ExportedProgram:
    return program


def _traced_call(node: Node) -> str:
    return str((node.meta.get("torch_fn") or ("", ""))[1]).partition(".")[2]


def _source_call(node: Node) -> tuple[places.Line, str]:
    """The line and the name of the call that the node was traced from."""
    return next(iter(places.of_node(node)), places.NOWHERE), _traced_call(node)


def _device(node: Node) -> object:
    return node.kwargs.get("device") or next((arg for arg in node.args if isinstance(arg, torch.device)), None)


def _nodes_with_device(module: GraphModule) -> list[Node]:
    nodes = graphs.all_nodes(module)
    return [node for node in nodes if _device(node) is not None and "_assert_tensor_metadata" not in str(node.target)]


def _fixed_devices(module: GraphModule) -> list[Json]:
    return [
        {"file": file, "line": line, "call": call, "node": graphs.target_name(node), "device": str(_device(node))}
        for node in _nodes_with_device(module)
        for (file, line), call in [_source_call(node)]
    ]


def _force_copies(module: GraphModule, is_transfer: Callable[[Node], bool]) -> None:
    """Edits the module, but not its subgraphs, which belong to the exported program: those it replaces."""
    for name, child in list(module.named_children()):
        if isinstance(child, GraphModule):
            setattr(module, name, child := graphs.editable_copy(child))
            _force_copies(child, is_transfer)
    for node in list(module.graph.nodes):
        target = graphs.target_name(node)
        moves = target == "to.other" or (target.startswith("to.") and _device(node) is not None)
        if moves and is_transfer(node):
            with module.graph.inserting_after(node):
                clone = module.graph.call_function(torch.ops.aten.clone.default, (node,))
            node.replace_all_uses_with(clone)
            clone.args = (node,)
    module.recompile()


def _watch(trial: Trial, force_copies: bool) -> tuple[DeviceWatcher, list[Json]]:
    module, watcher = trial.subject.module(), DeviceWatcher(force_copies)
    return watcher, trial.call_each(functools.partial(watcher.run, module), lambda: module, stage="eager")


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
        _force_copies(module, lambda node: _source_call(node) in watcher.transfers)
        trial.result.update(calls=trial.call_each(module), reference=reference)


class CopyingTransfers(torch.overrides.TorchFunctionMode):
    """Makes each transfer copy, as it does when the tensor comes from another device."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        name = getattr(func, "__name__", "")
        where = kwargs.get("device", args[1] if len(args) > 1 else None)
        moves = name in ("cpu", "cuda") or (name == "to" and isinstance(where, str | torch.device | torch.Tensor))
        return result.clone() if moves and result is args[0] else result


def with_copying_transfers(module: torch.nn.Module) -> torch.nn.Module:
    def copying_forward(*args: Any, **kwargs: Any) -> Any:
        with CopyingTransfers():
            return forward(*args, **kwargs)

    forward, module.forward = module.forward, copying_forward
    return module


def _copy_in_transfers(program: ExportedProgram) -> GraphModule:
    module: GraphModule = program.module()
    print(module.graph)
    _force_copies(module, lambda node: _traced_call(node) in ("to", "cpu", "cuda"))
    return module


def _names_a_device(node: Node) -> bool:
    """Whether the source line spells the device out, in which case the graph is right to keep it."""
    code = re.sub(r'File ".*', "", node.meta.get("stack_trace") or "")
    return bool(re.search(r"""["'](cpu|cuda|sim)\b|\.(cpu|cuda)\(|\bDEVICE\b|torch\.\w+Tensor\b""", code))


def _assert_no_fixed_device(program: ExportedProgram) -> Any:
    fixed = [node.format_node() for node in _nodes_with_device(program.graph_module) if not _names_a_device(node)]
    assert not fixed, f"these nodes fix a device that the source leaves open: {fixed}"
    return program.graph_module


_SCRIPTS = {
    "mutation-target": Script((_copy_in_transfers,), reference=with_copying_transfers),
    "burn-in": Script((_assert_no_fixed_device,), asserts=True),
}
TRAITS = Traits(
    70,
    "tracing",
    "run",
    0.02,
    "always",
    takes_shared_mutation=True,
    lint=_lint,
    lint_scripts=_SCRIPTS,
    share=0.4,
    component="`torch.export`",
    shipped=False,
)
