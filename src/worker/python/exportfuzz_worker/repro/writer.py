"""Spells a script: the module, the pipeline's own functions written out in line, and a comparison with eager."""

import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch.export import ExportedProgram

from ..check import caller, draws, metadata, observe, tensors
from ..check.trial import seed_of
from ..devices import devices
from ..pipelines.common import plugin
from ..pipelines.common.pipeline import Pipeline, Script
from ..runtime.options import Options, full_name
from ..subject import arguments
from ..subject.subject import Subject
from . import comparing
from .excerpt import Excerpt

# A verdict's detail names one tensor, or two that should share their storage or should not.
_COMPARED = re.compile(r"(?:the \w+ of )?(.+?)(?: and (.+?))? in call \d+: expected (shared)?")
_GRADIENT = re.compile(r"the gradient of (.+?) in call")
_MISRECORDED = re.compile(r"the node (\w+) .*? records the (\w+)")
_INPUT = re.compile(r"input (\w+)(.*)")
# These tell the worker how to call the module. A short script spells its calls out.
_SETTINGS = re.compile(r"^(CALL_COUNT|CALLER_WRITES|ROUNDS) = .*\n", re.MULTILINE)
_LAST_NAME = re.compile(r"^( {8})(v\d+) = (.*)\n\1return \2\n", re.MULTILINE)
_HANG_SECONDS = 60

_LOAD_SIM = """
if not hasattr(torch, "sim"):
    # The library beside this script suits the PyTorch that found the fault. For any other, one is built, once.
    here = os.path.dirname(os.path.abspath(__file__))
    if (torch.__version__, torch.version.git_version, torch.compiled_with_cxx11_abi()) == {build!r}:
        load_sim_device(os.path.join(here, "sim_device.so"))
    else:
        load_sim_device(runpy.run_path(os.path.join(here, "build_sim_device.py"))["library"]())
"""


@dataclass(frozen=True)
class Finding:
    source: str
    pipeline: Pipeline
    kind: str
    detail: str

    @property
    def stops(self) -> bool:
        return self.kind in ("crash", "hang", "error", "unsupported")

    @property
    def is_about_gradients(self) -> bool:
        return self.kind == "gradient" or " during backward" in self.detail


def _chained(lines: list[str]) -> list[str]:
    """Decomposes a program in the statement that exports it."""
    joined: list[str] = []
    for line in lines:
        name, _, value = joined[-1].partition(" = ") if joined else ("", "", "")
        if name == "program" and (rest := re.fullmatch(r"(\w+) = program(\.run_decompositions.*)", line)):
            joined[-1] = f"{rest[1]} = {value}{rest[2]}"
        else:
            joined.append(line)
    return joined


class Writer:
    """It gives either short scripts or the whole one, since it collects the imports and definitions of its route."""

    def __init__(self, finding: Finding, subject: Subject, options: Options) -> None:
        self._finding, self._subject, self._options = finding, subject, options
        self._traits = finding.pipeline.traits
        self._excerpt = Excerpt(options.device)
        self._second_device = options.second_device if self._traits.moves else ""
        self._has_keywords = bool(arguments.split(subject.inputs(0))[1])
        dynamic = subject.dynamic is not None
        # This is the text for each parameter that a pipeline's function may have.
        self._spelled = {
            "args": "inputs()[0]" if self._has_keywords else "inputs()",
            "kwargs": "inputs()[1]" if self._has_keywords else "{}",
            "dynamic_shapes": "DYNAMIC" if dynamic else "None",
            "options": "{'dynamic_shapes': DYNAMIC}" if dynamic else "{}",
            "device": repr(options.device),
            "second_device": repr(full_name(options.second_device)),
            "passes": repr(finding.pipeline.name.split("+")[1:]),
        }

    def _route(self, script: Script, short: bool) -> list[str]:
        """The statements that leave what the pipeline builds in `module`, or in `machine`."""
        pipeline = earlier = self._finding.pipeline
        steps = [] if pipeline.file else list(script.steps)
        while earlier.after:
            earlier = earlier.after
            steps.insert(0, earlier.build)
        last = "program" if pipeline.file else "machine" if script.call else "module"
        results = [*(next(iter(inspect.signature(step).parameters)) for step in steps[1:]), last]
        lines, spelled = [], self._spelled | {"keywords": repr(script.keywords)}
        for step, given, result in zip(steps, ["M()", *results], results, strict=False):
            lines += self._excerpt.inline(step, given, result, spelled)
        if not pipeline.file:
            is_program = inspect.signature(steps[-1]).return_annotation is ExportedProgram
            is_program = is_program and self._finding.kind != "metadata"
            return [*lines[:-1], lines[-1] + ".module()" * is_program]
        self._excerpt.imports |= {"import os", "import runpy", "import sys"} if short else {"import os", "import sys"}
        build = 'runpy.run_path(file)["build"]' if short else f"{self._excerpt.define(plugin.load_file)}(file).build"
        return [
            *lines,
            'beside = os.path.join(os.path.dirname(__file__), "pipeline.py")',
            f"file = next(filter(os.path.exists, [*sys.argv[1:], {pipeline.file!r}, beside]))",
            *["sys.path.append(os.path.dirname(file))"] * short,
            f"module = {build}(program)",
            *["module = module.module() if isinstance(module, torch.export.ExportedProgram) else module"]
            * (self._finding.kind != "metadata"),
        ]

    def _inputs(self, call: int) -> str:
        return "inputs2()" if call % 2 and "def inputs2" in self._finding.source else "inputs()"

    def _call(self, function: str, args: str) -> str:
        return f"{function}(*{args}[0], **{args}[1])" if self._has_keywords else f"{function}(*{args})"

    def _assertion(self, pair: str, nan: bool, exact: bool) -> str:
        subject = self._subject
        floats = [torch.float32]
        if subject.rounds:
            floats += [each for each in (torch.float16, torch.bfloat16) if f"{each}" in self._finding.source]
        tolerance = max(map(tensors.tolerance, floats)) if subject.rounds else 0
        tolerances = f", rtol={tolerance}, atol={tolerance}" if exact or tolerance else ""
        return f"torch.testing.assert_close({pair}{', equal_nan=True' * nan}{tolerances})"

    def _text(self, source: str, main: list[str]) -> str:
        head = sorted(self._excerpt.imports, key=lambda line: (line.startswith("from"), line))
        if "sim" in (self._options.device, self._second_device):
            build = (str(torch.__version__), torch.version.git_version, torch.compiled_with_cxx11_abi())
            loader = "".join(devices.SIM_LOADER.read_text().partition("def load_sim_device")[1:])
            head = [*dict.fromkeys(["import os", "import runpy", *head]), "", loader, _LOAD_SIM.format(build=build)]
        source = source.replace("import torch\n", "\n".join(["import torch", *head, ""]), 1)
        body = textwrap.indent("\n".join(main), "    ")
        parts = [source, *self._excerpt.definitions.values(), f'if __name__ == "__main__":\n{body}\n']
        return re.sub(r"\n{3,}", "\n\n", "\n\n".join(parts))

    def whole_script(self) -> str:
        """It has all of the pipeline's code, makes every call, and compares all that the pipeline promises."""
        finding, subject, define = self._finding, self._subject, self._excerpt.define
        script = self._traits.lint_scripts.get(finding.kind) or Script((finding.pipeline.build,))
        main = self._route(script, short=False)
        if finding.pipeline.name == "eager" and not finding.stops:
            main = self._compare_with_cpu()
        elif finding.pipeline.name == "eager":
            main += [self._call("module", self._inputs(call)) for call in range(subject.call_count)]
        elif finding.kind == "metadata":
            main += ["make_inputs = inputs", f"wrong = {define(metadata.first_misrecorded)}(module, {self._given()})"]
            main += ["assert not wrong, wrong[1]"]
        elif not script.asserts:
            reference = f"{define(script.reference)}(M())" if script.reference else "M()"
            main = self._compare_all(main, reference)
        if finding.kind == "hang":
            self._excerpt.imports.add("import faulthandler")
            main.insert(0, f"faulthandler.dump_traceback_later({_HANG_SECONDS}, exit=True)")
        return self._text(finding.source, main)

    def _compare_with_cpu(self) -> list[str]:
        define = self._excerpt.define
        calls = ", ".join(self._inputs(call) for call in range(self._subject.call_count))
        seen = f"{define(comparing.observed)}('state', {self._call('module', 'args')}, args, module, module, 'cpu')"
        return [
            f"def run():\n    module = M()\n    return [{seen} for args in [{calls}]]",
            f"with {define(devices.AllOnCpu)}():\n    expected = run()",
            self._assertion("run(), expected", nan=True, exact=True),
        ]

    def _given(self) -> str:
        """The arguments from `make_inputs`, as the pipeline takes them."""
        args, define = "make_inputs()", self._excerpt.define
        if self._traits.plain:
            self._excerpt.imports.add("import torch.utils._pytree as pytree")
            args = f"pytree.tree_map_only(torch.Tensor, {define(tensors.plain)}, {args})"
        return f"{define(devices.move)}({args}, {full_name(self._second_device)!r})" if self._second_device else args

    def _compare_call(self, mode: str) -> list[str]:
        """The statements that make one call on both sides, and compare them."""
        finding, second, define = self._finding, self._second_device, self._excerpt.define
        promise = finding.pipeline.promise
        ours, eagers = "result, args, module, eager", "eager_result, eager_args, eager, module"
        seed = [f"torch.manual_seed({seed_of(0)} + call % 2)"] * self._subject.draws
        has_other_stream = self._subject.draws and "random" not in finding.pipeline.keeps and not self._traits.lint
        tracking = "with tracker:\n    " * has_other_stream
        lines = [f"{mode}eager_args = make_inputs()", *seed]
        lines += [f"{tracking or mode}eager_result = {self._call('eager', 'eager_args')}"]
        lines += ["generator = torch.get_rng_state()"] * (is_generator := "random generator" in finding.detail)
        lines += [f"args = {self._given()}", *seed, f"result = {self._call('module', 'args')}"]
        if is_generator:
            return [*lines, "assert torch.equal(torch.get_rng_state(), generator), 'the generator has another state'"]
        if finding.kind == "layout":
            name = define(comparing.layouts)
            return [*lines, f"assert call or {name}(result) == {name}(eager_result), {name}(result)"]
        if finding.is_about_gradients:
            name = define(comparing.backward)
            return [
                *lines,
                f"if call < {1 + ('in call 2' in finding.detail)}:",
                f"    torch.testing.assert_close({name}({ours}), {name}({eagers}))",
            ]
        lines += [f"actual = {define(comparing.observed)}({promise!r}, {ours})"]
        lines += [f"expected = observed({promise!r}, {eagers}{f', {second!r}' * bool(second)})"]
        if has_other_stream:
            lines += [f"drawn = tracker.drawn({define(comparing.promised)}({promise!r}, {eagers}))"]
            lines += [
                f"wrong = {define(draws.impossible_draw)}(tracker.draws, drawn, actual)",
                "assert not wrong, wrong",
            ]
            lines += [f"actual = {{k: {define(draws.with_eagers_draws)}(drawn.get(k), x) for k, x in actual.items()}}"]
        return [*lines, self._assertion("actual, expected", nan=True, exact=True)]

    def _compare_all(self, route: list[str], reference: str) -> list[str]:
        promise, second, define = self._finding.pipeline.promise, self._second_device, self._excerpt.define
        mode = f"with {define(devices.AllOnCpu)}():\n    " if second == "cpu" else ""
        eager = [f"{mode}eager = {reference}"]
        # Outputs alone are compared with those of a fresh module, so any state that was built has to go too.
        once, each = ([], eager) if promise == "outputs" else (eager, [])
        once, each = (once, route + each) if self._traits.may_keep_state else (route + once, each)
        if stuck := re.match(r"output (\d+) has the same random numbers", self._finding.detail):
            self._excerpt.imports.add("import torch.utils._pytree as pytree")
            call = f"lambda seed: pytree.tree_leaves({self._call('module', self._given())})"
            check = (
                f"assert {stuck[1]} in {define(draws.varying)}({call}, always=False), 'each call has the same numbers'"
            )
            return [*route, "make_inputs = inputs", check]
        each += self._compare_call(mode)
        if any("tracker" in line for line in each):
            once += [f"tracker = {define(draws.Tracker)}()"]
        if self._subject.caller_writes:
            once += ["spare, args = M(), inputs()", f"own = {define(caller.watch)}({self._call('spare', 'args')})()"]
            each += [f"{define(caller.write_to)}(result, own)"]
        makers = ", ".join(self._inputs(call).removesuffix("()") for call in range(self._subject.call_count))
        return [*once, f"for call, make_inputs in enumerate([{makers}]):", textwrap.indent("\n".join(each), "    ")]

    def short_scripts(self) -> Iterator[tuple[str, str]]:
        """Each has one assertion, and the shortest comes first. Its control has eager for the route, or is empty."""
        finding, subject, traits = self._finding, self._subject, self._traits
        script = traits.script or Script((finding.pipeline.build,))
        given = tensors.among(observe.leaves_of(subject.inputs(0)))
        if (
            finding.pipeline.name == "eager"
            or finding.kind == "hang"
            # An assertion would take a symbolic size for a wrong one.
            or (finding.kind == "metadata" and subject.dynamic is not None)
            or subject.draws
            or traits.lint
            or traits.moves
            or self._options.device != "cpu"
            or (traits.plain and any(type(arg) is not torch.Tensor for arg in given))
            or (script.keywords and tensors.held_by(subject.module()))
            # Until the pipeline gives a result, nothing says what holds its outputs.
            or (finding.stops and finding.pipeline.promise == "outputs" and not script.call)
        ):
            return
        route = self._route(script, short=True)
        for call in range(subject.call_count):
            for comparison in self._comparisons(script, call):
                source = _LAST_NAME.sub(r"\1return \3\n", _SETTINGS.sub("", finding.source))
                if "inputs2" not in "".join(comparison):
                    source = source.partition("def inputs2")[0]
                control = (
                    ""
                    if script.call or finding.kind == "metadata"
                    else self._text(source, ["module = M()", *comparison])
                )
                yield self._text(source, _chained(route + comparison)), control

    def _comparisons(self, script: Script, call: int) -> Iterator[list[str]]:
        finding, subject, args = self._finding, self._subject, self._inputs(call)
        if finding.kind == "metadata":
            if not call and (node := _MISRECORDED.match(finding.detail)):
                held = {"strides": "stride()"}.get(node[2], node[2])
                yield [
                    "interpreter = torch.fx.Interpreter(module.module(), garbage_collect_values=False)",
                    f"interpreter.run(*{args})",
                    f"(node,) = (node for node in interpreter.env if node.name == {node[1]!r})",
                    f"recorded, actual = node.meta['val'].{held}, interpreter.env[node].{held}",
                    "assert recorded == actual, (recorded, actual)",
                ]
            return
        result, later = (subject.run_eagerly(subject.module(), subject.inputs(each)) for each in (0, call))
        reaches = list(observe.paths(result, ""))
        if of := _GRADIENT.search(finding.detail):
            total = "sum(y.sum() for y in torch.utils._pytree.tree_leaves({}) if y.requires_grad).backward()"
            sides = (("module", "args"), ("eager", "eager_args"))
            pair = ", ".join(f"{self._path(of[1], *side, reaches)}.grad" for side in sides)
            lines = [f"args, eager, eager_args = {args}, M(), {args}", *(total.format(self._call(*x)) for x in sides)]
            yield [*lines, f"torch.testing.assert_close({pair})"]
            return
        compared = None if finding.stops else _COMPARED.match(finding.detail)
        name = compared[1] if compared else "output 0"
        if compared and compared[2]:
            both = (self._path(each, "module", "args", reaches) for each in compared.group(1, 2))
            test = f" {'==' if compared[3] else '!='} ".join(f"{each}.untyped_storage().data_ptr()" for each in both)
            yield [f"args = {args}", f"result = {self._call('module', 'args')}", f"assert {test}"]
            return
        index = int(name.removeprefix("output ")) if name.startswith("output ") else 0
        if trait := {"gradient": "requires_grad", "layout": "stride()"}.get(finding.kind):
            actual, expected = (f"{self._call(side, args)}{reaches[index]}.{trait}" for side in ("module", "M()"))
            yield [f"actual, expected = {actual}, {expected}", "assert actual == expected, (actual, expected)"]
            return
        with_eager = finding.kind == "state" or (call > 0 and finding.pipeline.promise != "outputs")

        def output(call: int) -> str:
            if script.call:
                return script.call(self._dense_inputs(call), result, index)
            return self._call("module", self._inputs(call)) + reaches[index]

        lines = ["eager = M()"] * with_eager
        for earlier in range(call):
            inputs = self._inputs(earlier)
            if subject.caller_writes:
                lines += [f"{output(earlier)}.data.fill_({0 if observe.leaves_of(result)[index].any() else 1})"]
                lines += [self._call("eager", inputs)] * with_eager
            elif with_eager:
                lines += [f"{self._call('module', inputs)}, {self._call('eager', inputs)}"]
        if finding.kind == "state":
            lines += [f"args, eager_args = {args}, {args}"]
            lines += [f"{self._call('module', 'args')}, {self._call('eager', 'eager_args')}"]
            state = f"{self._path(name, 'module', 'args', reaches)}, {self._path(name, 'eager', 'eager_args', reaches)}"
            # An entry that one side lacks shows only in the arguments as a whole.
            pairs = [state, "args, eager_args"]
        elif script.call:
            lines += [f"actual = {output(call)}"]
            pairs = [f"actual, {self._call('M()', args)}{reaches[index]}"]
        else:
            pairs = [f"{self._call('module', args)}, {self._call('eager' if with_eager else 'M()', args)}"]
        nan = any(value.isnan().any() for value in tensors.among(observe.leaves_of((result, later))))
        # PyTorch's bug template asks for a reference in float64, and for the default tolerances, so those come first.
        if subject.rounds and finding.kind == "value" and not call and not self._has_keywords:
            wide = f"M().double()(*(x.double() if x.is_floating_point() else x for x in {args})){reaches[index]}"
            narrow = f"{self._call('M()', args)}{reaches[index]}, {output(call)}"
            yield [f"exact = {wide}", f"assert torch._dynamo.utils.same({narrow}, fp64_ref=exact, equal_nan=True)"]
        for pair, exact in itertools.product(pairs, [True] if subject.rounds else [False, True]):
            yield [*lines, self._assertion(pair, nan, exact)]

    def _dense_inputs(self, call: int) -> str:
        """TVM's virtual machine takes only contiguous tensors, by position."""
        given, args = self._subject.inputs(call), self._inputs(call)
        if len(tensors.among(given)) != len(given):
            args = f"filter(torch.is_tensor, torch.utils._pytree.tree_leaves({args}))"
        if any(not each.is_contiguous() or each.storage_offset() for each in tensors.among(observe.leaves_of(given))):
            args = f"[x.clone(memory_format=torch.contiguous_format) for x in {args}]"
        return args

    def _path(self, name: str, owner: str, args: str, outputs: list[str]) -> str:
        """The expression for a tensor that a verdict names."""
        if name.startswith("output "):
            return "result" + outputs[int(name.removeprefix("output "))]
        if (given := _INPUT.fullmatch(name)) is None:
            return f"{owner}.{name}"
        if given[1].isdigit():
            return f"{args}{'[0]' * self._has_keywords}[{given[1]}]{given[2]}"
        return f"{args}[1][{given[1]!r}]"
