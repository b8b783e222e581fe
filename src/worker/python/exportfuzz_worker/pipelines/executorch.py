"""The exported program, lowered by `to_edge` and `to_executorch`, and run on ExecuTorch's portable kernels."""

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from ..runtime.options import Options
from .common.pipeline import Refusal, Traits, stage

AFTER = "decomposed"
PROMISE = "state"
SOURCES = ["executorch.exir"]


@contextlib.contextmanager
def _logged_cause() -> Iterator[None]:
    """The runtime raises only an error's code, and writes the cause to standard error. This puts the cause first."""
    with tempfile.TemporaryFile() as log, open(os.dup(2), "wb") as stderr:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except RuntimeError as error:
            log.seek(0)
            lines = re.findall(r"^\[[\w.]+:\d+\] (.*)", log.read().decode(errors="replace"), re.MULTILINE)
            error.args = ("\n".join([*lines, str(error)]),)
            raise
        finally:
            os.dup2(stderr.fileno(), 2)


@stage("to-edge")
def to_edge(program: ExportedProgram) -> Any:
    from executorch import exir

    return exir.to_edge(program)


@stage("to-executorch")
def to_executorch(edge: Any) -> Any:
    from executorch.exir import ExecutorchBackendConfig
    from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

    # Without this pass a buffer that is written to starts from uninitialised memory. Every name contains "".
    return edge.to_executorch(ExecutorchBackendConfig(passes=[InitializedMutableBufferPass([""])]))


@stage("executorch-load")
@_logged_cause()
def load_method(lowered: Any) -> Any:
    from executorch.runtime import Runtime

    loaded = Runtime.get().load_program(lowered.buffer)
    # The method does not keep its program alive.
    return loaded, loaded.load_method("forward")


@_logged_cause()
def execute(method: Any, inputs: list[Any]) -> Any:
    return method.execute(inputs)


def build(program: ExportedProgram) -> Callable[..., Any]:
    out_spec = program.call_spec.out_spec
    lowered = to_executorch(to_edge(program))
    loaded, signature = load_method(lowered), lowered.exported_program().graph_signature
    names = [spec.arg.name for spec in signature.input_specs if spec.kind.name == "USER_INPUT"]
    specs = [spec for spec in signature.output_specs if spec.kind.name != "BUFFER_MUTATION"]

    def run(*args: Any, **kwargs: Any) -> Any:
        given = pytree.tree_leaves((args, kwargs))
        outputs = []
        for spec, result in zip(specs, execute(loaded[1], given), strict=True):
            if spec.kind.name == "USER_OUTPUT":
                outputs.append(result)
            elif spec.kind.name == "USER_INPUT_MUTATION":
                # The runtime works on a copy of each input, and returns those that it wrote to.
                given[names.index(spec.target)].copy_(result)
        return pytree.tree_unflatten(outputs, out_spec)

    return run


def _prepare(options: Options) -> str | None:
    return None if options.device == "cpu" else "its portable kernels run on the CPU only"


_REFUSALS = (
    Refusal("to-edge", "executorch/", r"SpecViolationError: Operator \S+ is not in Core ATen opset"),
    Refusal("to-edge to-executorch", "torch/", r"\w+: 0 in strides is not supported"),
    Refusal("executorch-load", "executorch/", r"RuntimeError: kernel '\S+' not found"),
    Refusal("run", "executorch/", r"RuntimeError: Input \d+ for method \w+ should be contiguous"),
    Refusal("run", "executorch/", r"RuntimeError: (Unhandled dtype|Check failed \((non_blocking|implicit) == false\))"),
    # Memory is planned ahead, so a size with no upper bound is limited to that of the example.
    Refusal(
        "run",
        "executorch/",
        r"RuntimeError: Attempted to resize a bounded tensor",
    ),
)
TRAITS = Traits(
    position=180,
    blame="ExecuTorch",
    stage="to-edge",
    seconds=0.6,
    use="request",
    substages={"to-edge": "ExecuTorch's to_edge", "to-executorch": "ExecuTorch's to_executorch"},
    refusals=_REFUSALS,
    packages={"executorch.exir": "executorch", "executorch.runtime": "executorch"},
    edits=True,
    plain=True,
    warm_up=False,
    prepare=_prepare,
)
