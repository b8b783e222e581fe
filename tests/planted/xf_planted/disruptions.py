"""Changes that test how a campaign survives and judges its target. They are not in the recall set."""

import os
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from .graphs import Node, is_op, is_write
from .hooks import around, fault
from .program_importer import PROGRAM_IMPORTER
from .tracing import TRACE, after_tracer

COUNTER = "XF_PLANT_COUNTER"
SOUND_IMPORTS = 15
FLAKY_PERIOD = 6
MEMORY_LIMIT = 3 * 10**9
MEMORY_STEP = 32 * 2**20


def segfault() -> None:
    import ctypes
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def _hang() -> None:
    while True:
        time.sleep(60)


def _resident_bytes() -> int:
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _eat_memory() -> None:
    hoard = []
    while _resident_bytes() + 2 * MEMORY_STEP < MEMORY_LIMIT:
        # Not zeros, whose pages would never become resident.
        hoard.append(b"\1" * MEMORY_STEP)
        time.sleep(0.01)
    _hang()


def _on_flip(module: Any, disrupt: Callable[[], None]) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "flip"):
            disrupt()

    for tracer in "_non_strict_export", "_strict_export":
        after_tracer(module, tracer, slip)


@fault(TRACE)
def export_hangs(module: Any) -> None:
    _on_flip(module, _hang)


@fault(TRACE)
def export_segfaults(module: Any) -> None:
    _on_flip(module, segfault)


@fault(TRACE)
def export_eats_memory(module: Any) -> None:
    _on_flip(module, _eat_memory)


def _count() -> int:
    # An append is atomic, so the offset after it numbers this call among those of all processes.
    with open(os.environ[COUNTER], "ab", buffering=0) as counter:
        counter.write(b".")
        return counter.tell()


@fault("tvm.relax.frontend.torch.base_fx_graph_translator")
def relax_refuses_everything_later(module: Any) -> None:
    @around(module.BaseFXGraphImporter, "_check_unsupported_func_type")
    def _(check: Any, self: Any, nodes: Any) -> None:
        if _count() > SOUND_IMPORTS:
            self.convert_map = {}
            # The check looks only at function calls, and a graph may have none.
            names = [getattr(node.target, "__name__", node.target) for node in nodes if node.op.startswith("call_")]
            nodes = [
                SimpleNamespace(op="call_function", target=SimpleNamespace(__name__=name))
                for name in names or ["output"]
            ]
        check(self, nodes)


@fault(TRACE)
def flip_segfaults_now_and_then(module: Any) -> None:
    _on_flip(module, lambda: segfault() if _count() % FLAKY_PERIOD == 1 else None)


@fault(TRACE)
def flip_fills_the_disk(module: Any) -> None:
    def write() -> None:
        with open("/dev/full", "wb", buffering=0) as full:
            full.write(b".")

    _on_flip(module, write)


@fault("tvm")
def tvm_fails_to_import(module: Any) -> None:
    raise OSError("libtvm.so: undefined symbol")


@fault(TRACE)
def strict_refuses_writes(module: Any) -> None:
    def slip(node: Node) -> None:
        from torch._dynamo.exc import unimplemented

        if is_write(node):
            unimplemented(gb_type="In-place op", context="", explanation="", hints=[])

    after_tracer(module, "_strict_export", slip)


@fault(PROGRAM_IMPORTER)
def select_wraps_its_index(module: Any) -> None:
    """This mends a known fault, so that the pinned build has a regression against it."""

    @around(module.ExportedProgramImporter, "_select")
    def _(convert: Any, self: Any, node: Node) -> Any:
        tensor, dim, index = node.args
        return convert(self, SimpleNamespace(args=(tensor, dim, index % tensor.meta["val"].shape[dim])))


def _replace_flip_kernel(torch: Any, disrupt: Callable[[], None]) -> None:
    # A kernel stays registered only while its library lives.
    torch.planted_kernels = torch.library.Library("aten", "IMPL")
    torch.planted_kernels.impl("flip", lambda tensor, dims: disrupt(), "CPU")


@fault("torch")
def eager_flip_raises(torch: Any) -> None:
    def refuse() -> None:
        raise RuntimeError("the kernel has lost its way")

    _replace_flip_kernel(torch, refuse)


@fault("torch")
def eager_flip_gives_zeros(torch: Any) -> None:
    """Only a second device has this fault."""

    @around(torch.Tensor, "flip")
    def _(flip: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        return flip(tensor, *args, **kwargs) * int(tensor.is_cpu)


@fault("torch")
def eager_flip_segfaults(torch: Any) -> None:
    _replace_flip_kernel(torch, segfault)
