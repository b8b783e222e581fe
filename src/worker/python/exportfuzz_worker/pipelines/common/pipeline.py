"""What a pipeline's file declares. docs/architecture.md describes each part."""

import contextvars
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# The trial that is running sets this to its own way of running a stage.
stage_runner: contextvars.ContextVar[Callable[..., Any]] = contextvars.ContextVar("stage_runner")


def stage(name: str, shortcut: Callable[..., Any] | None = None) -> Callable[[Function], Function]:
    """Makes each call of a function a stage of its own.

    Screening tries the `shortcut` first. It gets the pipeline's reply before the function's own arguments.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def staged(*args: Any, **kwargs: Any) -> Any:
            return stage_runner.get()(name, shortcut, function, *args, **kwargs)

        return cast(Function, staged)

    return decorate


class Refusal(NamedTuple):
    """A rule belongs in a pipeline once the line that raises it has been read, and found to state a limit."""

    stages: str
    raised_in: str  # The innermost Python file's path begins with this.
    words: str  # This pattern matches the start of "TYPE: MESSAGE".
    unpromised: bool = False  # The rule holds only for inputs that export has not promised to take.


class Script(NamedTuple):
    """The steps that a script takes in place of `build`."""

    steps: tuple[Callable[..., Any], ...]  # Each takes the result of the one before, and is written out in line.
    # From the text of the arguments, eager's result and a leaf's position, this spells a call of `machine`.
    call: Callable[[str, Any, int], str] | None = None
    keywords: Mapping[str, Any] = {}  # A step gets these as its `**keywords`. They make the state into arguments.
    reference: Callable[[Any], Any] | None = None  # It changes the module that eager runs.
    asserts: bool = False  # The steps check for the fault themselves, so nothing is called or compared.


@dataclass(frozen=True)
class Traits:
    position: int  # Pipelines run, and are listed, in this order.
    blame: str  # Findings name this as the stage at fault.
    stage: str  # `build` runs as this stage.
    seconds: float  # One program costs about this much CPU time, parents included.
    use: str = "campaigns"
    call_stage: str = "run"
    component: str = ""  # A title names this as what goes wrong, or else `blame`.
    shipped: bool = True  # Users deploy models by this route, so its faults come first.
    share: float = 1  # Its time in a campaign goes with this: by its use, and by how much code it has for each op.
    substages: Mapping[str, str] = field(default_factory=dict)  # These stages are blamed under names of their own.
    refusals: tuple[Refusal, ...] = ()
    packages: Mapping[str, str] = field(default_factory=dict)  # Each module to import maps to its pip package.
    takes_shared_mutation: bool = False
    takes_new_layouts: bool = False  # An input's strides or overlap may differ between calls.
    shares: bool = False  # Other pipelines may start from its program.
    edits: bool = False  # It changes the program that it is given.
    retraces: bool = False  # It traces the program again, which may add guards to the one that it is given.
    isolates: bool = False  # It can be given some of a pack's graph, with only the arguments that this takes.
    plain: bool = False  # It takes its arguments without their subclasses.
    moves: bool = False  # It takes its arguments, and gives its results, on the second device.
    native: bool = False  # C++ has a twin of it.
    may_keep_state: bool = False  # It promises only outputs, and yet what it builds may have state.
    warm_up: bool = True  # A run on a tiny module is cheap, and safe to fork after.
    # This runs once, with the worker's options, and returns why the pipeline cannot work, if it cannot.
    prepare: Callable[[Any], str | None] = lambda options: None
    # These hooks get the trial. `before` may skip the module, and `lint` runs in place of the calls.
    before: Callable[[Any], None] = lambda trial: None
    lint: Callable[[Any], None] | None = None
    probe: Callable[[Any, int], Any] | None = None
    blame_step: Callable[[Any, Any], Any] | None = None  # It looks among the steps that have no FX graph.
    locate: Callable[[Any, Any], None] = lambda trial, error: None
    script: Script | None = None  # A short script takes these steps, if `build` is more than a few calls.
    lint_scripts: Mapping[str, Script] = field(default_factory=dict)  # There is one for each kind of fault.


@dataclass(frozen=True, eq=False)
class Pipeline:
    name: str
    build: Callable[..., Any]
    after: "Pipeline | None"  # With None, `build` gets the module itself.
    parents: tuple[str, ...]
    promise: str
    keeps: tuple[str, ...]
    sources: tuple[str, ...]
    traits: Traits
    file: str = ""  # This and `refuses` are set for a user's pipeline.
    refuses: Callable[[BaseException], object] | None = None
