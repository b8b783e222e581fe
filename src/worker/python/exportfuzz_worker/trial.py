"""One request's work on one module: its stages, and the exported programs that its pipelines share."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.export import ExportedProgram

from . import arguments, devices, graphs, observe, promise, tensors
from .channel import Json, Send
from .errors import TargetError, blame
from .options import Options
from .snapshot import Snapshot
from .subject import Args, Subject

CALLS = (0, 1)
_SEED = 3


class Skip(Exception):
    """The pipeline cannot take this module, for the reason given."""


class Trial:
    def __init__(self, subject: Subject, options: Options, send: Send, explain: bool = False) -> None:
        self.subject = subject
        self.options = options
        self.explain = explain
        self.result: Json = {}  # The running pipeline's reply. What it has put here is sent even if it then fails.
        self.reached: object = None  # The last graph that the running pipeline got to.
        # Whether the program that the running pipeline starts from has been seen to take the second inputs.
        self.admitted = False
        self._send = send
        self._programs: dict[str, ExportedProgram | TargetError] = {}
        self._snapshots: list[Snapshot] = []
        self._fingerprints: dict[str, graphs.Fingerprint] = {}

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._send("stage", name=name)
        with blame(name):
            yield
            devices.synchronize()

    def call(self, function: Callable[..., Any], args: Args, stage: str = "run", seed: int = _SEED) -> Any:
        self.subject.seed(seed)
        args, kwargs = arguments.split(args)
        with self.stage(stage):
            return function(*args, **kwargs)

    def observe(self, result: object, args: Args, owner: torch.nn.Module | None) -> Json:
        return observe.call(result, args, owner, self.subject.spool)

    def observe_flat(self, result: object) -> Json:
        return observe.flat_call(result, self.subject.spool)

    def call_twice(
        self,
        function: Callable[..., Any],
        owner: torch.nn.Module | None,
        inputs: Callable[[int], Args] | None = None,
        stage: str = "run",
        seed: int = _SEED,
    ) -> list[Json]:
        """`owner` holds the state to observe."""
        calls = []
        for index in CALLS:
            args = (inputs or self.subject.inputs)(index)
            with self._noting_promise(index):
                calls.append(self.observe(self.call(function, args, stage, seed), args, owner))
        return calls

    @contextlib.contextmanager
    def _noting_promise(self, call: int) -> Iterator[None]:
        """A guard may reject only inputs that export has not promised to take, so an error says which they were."""
        try:
            yield
        except TargetError as error:
            if call and not self.admitted and error.description["stage"] == "run":
                subject = self.subject
                covered = promise.covers(subject.module(), subject.dynamic, subject.inputs(0), subject.inputs(call))
                error.description["unpromised"] = not covered
            raise

    def module_of(self, program: ExportedProgram) -> torch.fx.GraphModule:
        with self.stage("run"):
            module: torch.fx.GraphModule = program.module()
        return module

    def run_program(self, program: ExportedProgram, inputs: Callable[[int], Args] | None = None) -> list[Json]:
        self.reached = program
        module = self.module_of(program)
        return self.call_twice(module, module, inputs)

    def export(self, strict: bool = False) -> ExportedProgram:
        """A program that no other pipeline sees."""
        module, (args, kwargs) = self.subject.module(), arguments.split(self.subject.inputs(0))
        with self.stage("strict" if strict else "export"):
            program = torch.export.export(module, args, kwargs, dynamic_shapes=self.subject.dynamic, strict=strict)
        self.reached = program
        return program

    def exported(self) -> ExportedProgram:
        """The shared non-strict export. It may be run and read, but not edited."""
        return self._shared("export", self.export)

    @contextlib.contextmanager
    def retracing(self) -> Iterator[ExportedProgram]:
        """The shared export, for a stage that traces it again."""
        program = self.exported()
        spoilt = True
        try:
            yield program
            # Tracing adds guards to the program's shape environment.
            spoilt = self.subject.dynamic is not None
        finally:
            if spoilt:
                self._programs.pop("export", None)

    def decomposed(self) -> ExportedProgram:
        """The shared program in Core ATen."""

        def decompose() -> ExportedProgram:
            with self.retracing() as program, self.stage("decompose"):
                lowered: ExportedProgram = program.run_decompositions()
            return lowered

        return self._shared("decompose", decompose)

    def _shared(self, key: str, make: Callable[[], ExportedProgram]) -> ExportedProgram:
        # Stages that return a new program still edit the old one at times: decomposing does, in its subgraphs.
        if key in self._fingerprints and not self._fingerprints[key].matches():
            del self._fingerprints[key]
            self._programs.pop(key, None)
        if key not in self._programs:
            try:
                made = self._programs[key] = make()
            except TargetError as error:
                self._programs[key] = error
            else:
                self._fingerprints[key] = graphs.Fingerprint(made.graph_module)
                self._protect(made)
        found = self._programs[key]
        if isinstance(found, TargetError):
            self.reached = self.reached or self._programs.get("export")
            raise found
        self.reached = found
        return found

    def _protect(self, program: ExportedProgram) -> None:
        """Has `rewind` undo writes to the program's state, which all that is made from it shares."""
        state = tensors.among([*program.state_dict.values(), *program.constants.values()])
        self._snapshots.append(Snapshot(state + tensors.held_by(program.graph_module)))

    def rewind(self) -> None:
        """Undoes all runs so far. If that cannot be done, the shared programs are made again when next asked for."""
        restored = [snapshot.restore() for snapshot in reversed(self._snapshots)]
        if not all(restored):
            self._programs.clear()
            self._snapshots.clear()

    def check_guards(self, program: ExportedProgram) -> None:
        """Raises if the second inputs are outside what was exported: backends take that on trust."""
        first, second = (observe.leaves_of(self.subject.inputs(index)) for index in CALLS)
        if list(map(_guarded, first)) != list(map(_guarded, second)):
            try:
                with self._noting_promise(1):
                    self.call(self.module_of(program), self.subject.inputs(1))
            finally:
                self.rewind()
            self.admitted = True


def _guarded(leaf: object) -> object:
    return tuple(leaf.shape) if isinstance(leaf, torch.Tensor) else leaf
