"""Writes a finding's script as a person would: the module, the few calls of the route, and one assertion.

The calls are the pipeline's own functions, written out in line. A script is handed over only once it has been seen to
fail as the finding does.
"""

import contextlib
import inspect
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from unittest import mock

import torch
from torch.export import ExportedProgram

from ..check import observe, tensors
from ..check.errors import TargetError
from ..pipelines.common.pipeline import Pipeline, Script
from ..runtime.options import Options
from ..subject import arguments, loading
from ..subject.subject import Subject
from .excerpt import Inliner

# A verdict's detail names one tensor, or two that should share their storage or should not.
_COMPARED = re.compile(r"(?:the \w+ of )?(.+?)(?: and (.+?))? in call \d+: expected (shared)?")
_INPUT = re.compile(r"input (\w+)(.*)")
# An error's message may go on with addresses and generated names.
_SAME_WORDS = 24
# These tell the worker how to call the module. A script spells its calls out.
_SETTINGS = re.compile(r"^(CALL_COUNT|CALLER_WRITES|ROUNDS) = .*\n", re.MULTILINE)
_FILE = "repro.py"


class NoBriefScript(Exception):
    """The route cannot be written in a few lines."""


@dataclass(frozen=True)
class Finding:
    source: str
    pipeline: Pipeline
    kind: str
    detail: str

    @property
    def stops(self) -> bool:
        return self.kind in ("crash", "hang", "error", "unsupported")


def _script_of(pipeline: Pipeline) -> Script:
    return pipeline.traits.script or Script((pipeline.build,))


def _route(pipeline: Pipeline, inliner: Inliner, name: str) -> list[str]:
    """The statements that leave what the pipeline builds in the variable `name`."""
    lines, value = (_route(pipeline.after, inliner, "program"), "program") if pipeline.after else ([], "M()")
    if pipeline.file:
        inliner.imports |= {"import os", "import runpy", "import sys"}
        return [
            *lines,
            'copy = os.path.join(os.path.dirname(__file__), "pipeline.py")',
            f"file = next(filter(os.path.exists, [*sys.argv[1:], {pipeline.file!r}, copy]))",
            f'{name} = runpy.run_path(file)["build"](program)',
        ]
    script = _script_of(pipeline)
    names = [next(iter(inspect.signature(step).parameters)) for step in script.steps[1:]]
    for step, result in zip(script.steps, [*names, name], strict=True):
        if (body := inliner.body(step, value, result, script.keywords)) is None:
            raise NoBriefScript
        lines, value = lines + body, result
    return lines


def spelled_arguments(subject: Subject) -> dict[str, str]:
    """What a script hands to a pipeline as `args` and `kwargs`."""
    _, keywords = arguments.split(subject.inputs(0))
    return {"args": "inputs()[0]", "kwargs": "inputs()[1]"} if keywords else {"args": "inputs()", "kwargs": "{}"}


class _Writer:
    def __init__(self, finding: Finding, subject: Subject, options: Options) -> None:
        self._finding, self._subject, self._script = finding, subject, _script_of(finding.pipeline)
        self._result = subject.run_eagerly(subject.module(), subject.inputs(0))
        self._paths = list(observe.paths(self._result, ""))
        dynamic = subject.dynamic is not None
        spelled = spelled_arguments(subject) | {"dynamic_shapes": "DYNAMIC" if dynamic else "None"}
        spelled |= {"options": "{'dynamic_shapes': DYNAMIC}" if dynamic else "{}", "device": repr(options.device)}
        self._has_keywords = spelled["kwargs"] != "{}"
        self._inliner = Inliner(options.device, spelled | {"passes": repr(finding.pipeline.name.split("+")[1:])})
        self._route = _route(finding.pipeline, self._inliner, "machine" if self._script.call else "module")

    def _inputs(self, call: int) -> str:
        return "inputs2()" if call % 2 and "def inputs2" in self._finding.source else "inputs()"

    def _call(self, function: str, args: str) -> str:
        return f"{function}(*{args}[0], **{args}[1])" if self._has_keywords else f"{function}(*{args})"

    def _machine_call(self, call: int, index: int) -> str:
        assert self._script.call is not None
        given, args = self._subject.inputs(call), self._inputs(call)
        if len(tensors.among(given)) != len(given):
            args = f"filter(torch.is_tensor, torch.utils._pytree.tree_leaves({args}))"
        if any(not each.is_contiguous() or each.storage_offset() for each in tensors.among(observe.leaves_of(given))):
            args = f"[x.clone(memory_format=torch.contiguous_format) for x in {args}]"
        return self._script.call(args, self._result, index)

    def _state(self, name: str, owner: str, args: str) -> str:
        if (given := _INPUT.fullmatch(name)) is None:
            return f"{owner}.{name}"
        if given[1].isdigit():
            return f"{args}{'[0]' * self._has_keywords}[{given[1]}]{given[2]}"
        return f"{args}[1][{given[1]!r}]"

    def _earlier_calls(self, call: int, index: int, with_eager: bool) -> list[str]:
        lines = []
        for earlier in range(call):
            args = self._inputs(earlier)
            if self._subject.caller_writes:
                is_machine = self._script.call is not None
                result = (
                    self._machine_call(earlier, index)
                    if is_machine
                    else self._call("module", args) + self._paths[index]
                )
                lines += [f"{result}.data.fill_({0 if observe.leaves_of(self._result)[index].any() else 1})"]
                lines += [self._call("eager", args)] * with_eager
            elif with_eager:
                lines += [f"{self._call('module', args)}, {self._call('eager', args)}"]
        return ["eager = M()"] * with_eager + lines

    def _endings(self) -> Iterator[list[str]]:
        """A user's `build` may give a program or a function, and only running it tells which."""
        pipeline = self._finding.pipeline
        if pipeline.file or inspect.signature(self._script.steps[-1]).return_annotation is ExportedProgram:
            yield [*self._route[:-1], self._route[-1] + ".module()"]
        if pipeline.file or inspect.signature(self._script.steps[-1]).return_annotation is not ExportedProgram:
            yield self._route

    def _comparisons(self, call: int) -> Iterator[list[str]]:
        finding, args = self._finding, self._inputs(call)
        compared = None if finding.stops else _COMPARED.match(finding.detail)
        name = compared[1] if compared else "output 0"
        if compared and compared[2]:
            pair = [
                self._output("result", each) or self._state(each, "module", "args") for each in compared.group(1, 2)
            ]
            test = f" {'==' if compared[3] else '!='} ".join(f"{each}.untyped_storage().data_ptr()" for each in pair)
            yield [f"args = {args}", f"result = {self._call('module', 'args')}", f"assert {test}"]
            return
        index = int(name.removeprefix("output ")) if name.startswith("output ") else 0
        with_eager = finding.kind == "state" or (call > 0 and finding.pipeline.promise != "outputs")
        lines = self._earlier_calls(call, index, with_eager)
        if finding.kind == "state":
            lines += [f"args, eager_args = {args}, {args}"]
            lines += [f"{self._call('module', 'args')}, {self._call('eager', 'eager_args')}"]
            # An entry that one side lacks shows only in the arguments as a whole.
            pairs = [
                f"{self._state(name, 'module', 'args')}, {self._state(name, 'eager', 'eager_args')}",
                "args, eager_args",
            ]
        elif self._script.call:
            lines += [f"actual = {self._machine_call(call, index)}"]
            pairs = [f"actual, {self._call('M()', args)}{self._paths[index]}"]
        else:
            pairs = [f"{self._call('module', args)}, {self._call('eager' if with_eager else 'M()', args)}"]
        later = self._subject.run_eagerly(self._subject.module(), self._subject.inputs(call))
        values = tensors.among(observe.leaves_of((later, self._result)))
        nan = ", equal_nan=True" if any(value.isnan().any() for value in values) else ""
        # PyTorch's bug template asks for the default tolerances.
        loose = f", rtol={tensors.TOLERANCE}, atol={tensors.TOLERANCE}"
        for both, tolerances in itertools.product(pairs, [loose] if self._subject.rounds else ["", ", rtol=0, atol=0"]):
            yield [*lines, f"torch.testing.assert_close({both}{nan}{tolerances})"]

    def _output(self, result: str, name: str) -> str:
        return result + self._paths[int(name.removeprefix("output "))] if name.startswith("output ") else ""

    def scripts(self) -> Iterator[tuple[str, str]]:
        """The shortest comes first. Each comes with a control, which has eager in place of the route, or is empty."""
        for call, route in itertools.product(range(self._subject.call_count), self._endings()):
            for comparison in self._comparisons(call):
                control = "" if self._script.call else self._text(["module = M()", *comparison])
                yield self._text([*route, *comparison]), control

    def _text(self, main: list[str]) -> str:
        body = "".join(f"    {line}\n" for line in "\n".join(main).splitlines())
        source = _SETTINGS.sub("", self._finding.source)
        if "inputs2" not in body and "def inputs2" in source:
            source = source[: source.index("def inputs2")]
        imports = "".join(f"{line}\n" for line in sorted(self._inliner.imports - {"import torch"}, key=_import_order))
        text = source.replace("import torch\n", f"import torch\n{imports}", 1).rstrip()
        return re.sub(r"\n{3,}", "\n\n", f'{text}\n\nif __name__ == "__main__":\n{body}')


def _import_order(line: str) -> tuple[bool, str]:
    return line.startswith("from"), line


def _failure_of(text: str) -> TargetError | None:
    torch.compiler.reset()
    try:
        with (
            mock.patch.object(sys, "argv", [_FILE]),
            loading.load(text.replace('__name__ == "__main__"', "True"), _FILE, "cpu"),
        ):
            return None
    except TargetError as failure:
        return failure


def _fails_alike(finding: Finding, text: str) -> bool:
    if (failure := _failure_of(text)) is None:
        return False
    if finding.stops:
        return " ".join(str(failure.raised).strip().partition("\n")[0].split())[:_SAME_WORDS] in finding.detail
    raised_in = failure.description["frames"][0]["file"]
    return isinstance(failure.raised, AssertionError) and raised_in in (_FILE, "torch/testing/_comparison.py")


def write(finding: Finding, options: Options) -> str:
    """Empty if no brief script shows the fault."""
    traits = finding.pipeline.traits
    if traits.lint or traits.moves or options.device != "cpu" or finding.kind == "hang":
        return ""
    # The script of a user's pipeline that raises could not be told to call its result in the right way.
    if finding.stops and finding.pipeline.file:
        return ""
    with contextlib.suppress(NoBriefScript), loading.load(finding.source, "program.py", "cpu") as subject:
        if traits.plain and any(
            type(arg) is not torch.Tensor for arg in tensors.among(observe.leaves_of(subject.inputs(0)))
        ):
            return ""
        if _script_of(finding.pipeline).keywords and tensors.held_by(subject.module()):
            return ""
        for text, control in _Writer(finding, subject, options).scripts():
            # A crash would end the worker, so whoever files it runs the script.
            if (finding.kind == "crash" or _fails_alike(finding, text)) and not (control and _failure_of(control)):
                return text
    return ""
