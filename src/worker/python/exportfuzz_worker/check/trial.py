"""One request's work on one module: its stages, and the exported programs that its pipelines share."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from ..devices import devices
from ..pipelines.common import plugin
from ..pipelines.common.pipeline import Pipeline, stage_runner
from ..runtime.channel import Json, Send
from ..runtime.options import Options, full_name
from ..subject import arguments, promise
from ..subject.arguments import Args
from ..subject.subject import Subject
from . import caller, draws, gradients, graphs, observe, tensors
from .errors import TargetError, blame
from .other_stream import OtherStream
from .snapshot import Snapshot

# Calls take these in turn, as they do in C++.
_SEEDS = (3, 4)


def seed_of(call: int) -> int:
    return _SEEDS[call % len(_SEEDS)]


class Skip(Exception):
    """The pipeline cannot take this module, for the reason given."""


class Trial:
    pipeline: Pipeline  # This is the one that is running.

    def __init__(self, subject: Subject, options: Options, send: Send, explain: bool = False, calls: int = 2) -> None:
        self.subject = subject
        self.options = options
        self.explain = explain
        self.screens = False  # Stages may take their shortcuts.
        self.parts: list[int] = []  # The programs of a pack have so many results each.
        self.symptom = ""  # If it is set, the step at fault for a difference of this kind is wanted.
        self.calls = range(calls)
        # For each call, the positions of the results that the caller writes to before the next.
        self.written: dict[int, list[int]] = {}
        self.is_stateful = False  # In eager, the outputs of a call depend on the calls before it.
        self.draws = False  # In eager, a call draws random numbers.
        self.differentiated: set[int] = set()  # In eager, these calls have gradients.
        self.backward_errors: set[str] = set()  # In eager, backward passes fail with these words.
        self.changes_state = False  # In eager, a user's module is not the same after its calls.
        self.result: Json = {}  # The running pipeline's reply. What it has put here is sent even if it then fails.
        self.reached: object = None  # The last graph that the running pipeline got to.
        self.misrecorded: torch.fx.Node | None = None  # This is its first node with wrong metadata.
        # For each call that `check_guards` has tried, how the running pipeline's source rejects it, or None.
        self.rejections: dict[int, TargetError | None] = {}
        self._send = send
        self._programs: dict[str, ExportedProgram | TargetError] = {}
        self._snapshots: list[Snapshot] = []
        self._fingerprints: dict[str, graphs.Fingerprint] = {}
        self._taken_by_export: set[int] | None = None
        self._other_streams: dict[bool, OtherStream] = {}
        stage_runner.set(self._run_stage)
        tensors.rounding.set(subject.rounds)

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._send("stage", name=name)
        with blame(name):
            yield
            devices.synchronize()

    def _run_stage(self, name: str, shortcut: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        with self.stage(name):
            if shortcut and self.screens and self.options.device != "cuda":
                # An error is reported as the usual way raises it.
                with contextlib.suppress(Exception):
                    return shortcut(self.result, *args, **kwargs)
            result = function(*args, **kwargs)
        # The module of an exported program says less than the program does.
        if graphs.is_graph(result) and not (isinstance(result, torch.nn.Module) and self.pipeline.after):
            self.reached = result
        return result

    def inputs(self, call: int) -> Args:
        """The call's arguments, as the running pipeline takes them."""
        args, traits = self.subject.inputs(call), self.pipeline.traits
        if traits.plain:
            args = pytree.tree_map_only(torch.Tensor, _plain, args)
        return devices.move(args, full_name(self.options.second_device)) if traits.moves else args

    def call(
        self,
        function: Callable[..., Any],
        args: Args,
        stage: str = "run",
        index: int = 0,
        seed: int | None = None,
        shift: int = 0,
    ) -> Any:
        """The `index` of the call gives the seed. Generators other than PyTorch's get one that is `shift` further."""
        self.subject.seed(seed_of(index) if seed is None else seed, shift)
        with self.stage(stage):
            return self.subject.run_eagerly(function, args) if stage == "eager" else arguments.apply(function, args)

    def observe(
        self, result: object, args: Args, owner: torch.nn.Module | None, flat: bool = False, **hooks: Any
    ) -> Json:
        spool, generator = self.subject.spool, {"generator": draws.generator_state()}
        if flat:
            return observe.flat_call(result, spool, **hooks) | generator
        return observe.call(result, args, owner, spool, self.subject.by_user, **hooks) | generator

    def backward(self, result: object, sources: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        with self.stage("backward"):
            return gradients.gradients_of(observe.leaves_of(result), sources)

    def note_breach(self, kind: str, detail: str, call: int = 0, outputs: Sequence[int] = (), **more: Any) -> None:
        """Reports a wrong result that the observations cannot show."""
        breach = {"kind": kind, "detail": detail, "call": call + 1, "outputs": list(outputs), **more}
        self.result.setdefault("breaches", []).append(breach)

    @property
    def has_other_stream(self) -> bool:
        """Whether the running pipeline may rightly draw other random numbers than eager."""
        return self.draws and "random" not in self.pipeline.keeps

    def _other_stream(self, flat: bool) -> OtherStream:
        if (fresh := flat and self.is_stateful) not in self._other_streams:
            self._other_streams[fresh] = OtherStream(self, fresh)
        if self._other_streams[fresh].tracker.escaped:
            raise Skip("a size or a Python number depends on random numbers, and the pipeline has a stream of its own")
        return self._other_streams[fresh]

    def call_each(
        self,
        function: Callable[..., Any],
        owner: Callable[[], object] | None = None,
        inputs: Callable[[int], Args] | None = None,
        stage: str = "run",
        shift: int = 0,
        judged: bool = False,
    ) -> list[Json]:
        """`owner` gives what holds the state, if `function` does not. What is `judged` is the pipeline's own result."""
        inputs, flat = inputs or self.subject.inputs, judged and self.pipeline.promise == "outputs"
        stream = self._other_stream(flat) if judged and self.has_other_stream else None
        differentiated = self.differentiated if judged and "gradients" in self.pipeline.keeps else ()
        calls: list[Json] = []
        for index in self.calls:
            # The state of a module that has missed a call is no longer eager's.
            if calls and "error" in calls[-1] and self.changes_state and not flat:
                calls.append(calls[-1])
                continue
            try:
                if rejection := self.rejections.get(index):
                    raise rejection
                args, module = inputs(index), _module_in(owner() if owner else function)
                leaves = gradients.sources(observe.named_state(args, module)) if index in differentiated else {}
                with self._in_call(index):
                    result = self.call(function, args, stage, index, shift=shift)
            except TargetError as error:
                if not self.subject.is_resized(index):
                    raise
                calls.append({"error": error.description if stage == "eager" else self.describe(error)})
                continue
            calls.append(
                self.observe(result, args, module, flat, **{"stand_in": stream.stand_in(index)} if stream else {})
            )
            if stream and (
                wrong := stream.impossible_draw(
                    index, observe.by_key(result, () if flat else args, None if flat else module)
                )
            ):
                self.note_breach("value", f"in call {index + 1}, {wrong}", index)
            if leaves:
                calls[-1]["gradients"] = observe.described(self.backward(result, leaves).items(), self.subject.spool)
            caller.write_to(result, self.written.get(index, []))
        if stream and (stuck := stream.stuck(function, inputs, stage)):
            self.note_breach("value", f"output {stuck[0]} has the same random numbers in each call", outputs=stuck)
        return calls

    def describe(self, error: TargetError) -> Json:
        """Describes an error of the running pipeline."""
        described: Json = plugin.annotate(self.pipeline, error) if self.pipeline.file else error.description
        return described

    @contextlib.contextmanager
    def _in_call(self, call: int) -> Iterator[None]:
        """A guard may reject only inputs that export has not promised to take, so an error says which they were."""
        # A crash leaves no error to say so.
        if self.subject.by_user:
            self._send("call", number=call + 1)
        try:
            yield
        except TargetError as error:
            error.description["call"] = call + 1
            if call and call not in self.rejections and error.description["stage"] == "run":
                subject = self.subject
                covered = promise.covers(subject.module(), subject.dynamic, subject.inputs(0), subject.inputs(call))
                error.description["unpromised"] = not covered
            if self.pipeline.after and error.description["stage"] == "run":
                error.description["taken_by_export"] = call in self.calls_that_export_takes()
            raise
        finally:
            if self.subject.by_user:
                self._send("call", number=0)

    def calls_that_export_takes(self) -> set[int]:
        """Exports afresh: the shared program has the running module's state, and any guards that retracing added."""
        if self._taken_by_export is None:
            export, reached, self._taken_by_export = self.pipeline, self.reached, set()
            while export.after:
                export = export.after
            with contextlib.suppress(TargetError):
                module = self.module_of(self._make_shared(export))
                for call in self.calls:
                    with contextlib.suppress(TargetError):
                        self.call(module, self.subject.inputs(call))
                        self._taken_by_export.add(call)
            self.reached = reached
        return self._taken_by_export

    def module_of(self, program: ExportedProgram) -> torch.fx.GraphModule:
        with self.stage("run"):
            module: torch.fx.GraphModule = program.module()
        return module

    def source(self) -> ExportedProgram:
        """The shared program that the running pipeline starts from. It may be run and read, but not edited."""
        assert self.pipeline.after is not None
        return self.shared(self.pipeline.after)

    def build(self, pipeline: Pipeline, source: Any = None) -> Any:
        """Calls the pipeline's `build` with what its parameters name."""
        traits, after, dynamic = pipeline.traits, pipeline.after, self.subject.dynamic
        if source is None:
            source = self.subject.module() if after is None else self.shared(after)
        if traits.edits:
            # The programs share their state and their subgraphs, so all are made again if they are needed.
            self._programs.clear()
        options = self.subject.export_options
        stage = "strict" if traits.stage == "export" and options.get("strict") else traits.stage
        wanted = list(inspect.signature(pipeline.build).parameters)[1:]
        args, kwargs = arguments.split(self.subject.inputs(0) if "args" in wanted else ())
        offered = {"args": args, "kwargs": kwargs, "dynamic_shapes": dynamic, "options": options}
        offered |= {"device": self.options.device, "second_device": full_name(self.options.second_device)}
        offered["passes"] = pipeline.name.split("+")[1:]
        built = None
        try:
            built = self._run_stage(stage, None, pipeline.build, source, **{key: offered[key] for key in wanted})
        finally:
            # Tracing adds guards to the program's shape environment.
            if after is not None and traits.retraces and (built is None or dynamic is not None):
                self._programs.pop(after.name, None)
        return built

    def _make_shared(self, pipeline: Pipeline) -> Any:
        if pipeline.after is None and self.subject.saved:
            with self.stage("load"):
                return torch.export.load(self.subject.file)
        return self.build(pipeline)

    def shared(self, pipeline: Pipeline) -> ExportedProgram:
        key = pipeline.name
        # Stages that return a new program still edit the old one at times: decomposing does, in its subgraphs.
        if key in self._fingerprints and not self._fingerprints[key].matches():
            del self._fingerprints[key]
            self._programs.pop(key, None)
        if key not in self._programs:
            try:
                made = self._programs[key] = self._make_shared(pipeline)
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

    def check_guards(self) -> None:
        """Finds the calls whose inputs the source rejects. Back ends take their inputs on trust."""
        guarded = [list(map(_guarded, observe.leaves_of(self.subject.inputs(call)))) for call in self.calls]
        for call in self.calls:
            if (first := guarded.index(guarded[call])) == 0:
                continue
            self.rejections[call] = self.rejections[first] if first < call else self._rejection(call)

    def _rejection(self, call: int) -> TargetError | None:
        program = self.source()
        try:
            with self._in_call(call):
                self.call(self.module_of(program), self.subject.inputs(call))
        except TargetError as error:
            return error
        finally:
            self.rewind()
        return None


def _module_in(built: object) -> torch.nn.Module | None:
    built = getattr(built, "_orig_mod", built)
    return built if isinstance(built, torch.nn.Module) else None


def _guarded(leaf: object) -> object:
    return tuple(leaf.shape) if isinstance(leaf, torch.Tensor) else leaf


def _plain(tensor: torch.Tensor) -> torch.Tensor:
    if tensors.is_wrapper(bare := tensors.plain(tensor)):
        raise Skip(f"a {type(tensor).__name__} has no one tensor of data to hand over")
    return bare
