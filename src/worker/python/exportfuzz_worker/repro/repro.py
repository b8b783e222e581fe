"""Writes a repro.py with all of the pipeline's code, for a fault that no brief script shows."""

import inspect
import re

import torch
from torch.export import ExportedProgram

from ..check import caller, tensors
from ..devices import devices
from ..pipelines.common import plugin
from ..pipelines.common.pipeline import Pipeline
from ..runtime.options import Options, full_name
from ..subject import loading
from ..subject.subject import Subject
from .brief import Finding, spelled_arguments
from .excerpt import Excerpt

_HANG_SECONDS = 60

# In every snippet, a line that ends in `# if FLAG` or `# unless FLAG` is kept or dropped accordingly.
_CONDITION = re.compile(r"(.*?)  # (if|unless) (\w+)")

_SIM_PRELUDE = '''import os
import runpy


{function}


def sim_library():
    """The one beside this script suits the PyTorch that found the fault. For any other, one is built, once."""
    here = os.path.dirname(os.path.abspath(__file__))
    if (torch.__version__, torch.version.git_version, torch.compiled_with_cxx11_abi()) == {build!r}:
        return os.path.join(here, "sim_device.so")
    return runpy.run_path(os.path.join(here, "build_sim_device.py"))["library"]()


if not hasattr(torch, "sim"):
    load_sim_device(sim_library())
'''

_OBSERVE = '''
def plain(t):
    """The ordinary tensor behind a subclass."""
    with torch._C.DisableTorchFunction():
        return plain(getattr(t, t.__tensor_flatten__()[0][0])) if hasattr(t, "__tensor_flatten__") else t.detach()


def describe(t):
    """As text, in which NaN equals NaN. Adding 0 turns -0.0 into 0.0."""
    if not torch.is_tensor(t):
        return repr(t)
    values = [value + 0 for value in plain(t).cpu().resolve_conj().resolve_neg().flatten().tolist()]
    return f"{t.dtype} {list(t.shape)} {values}"  # if flat
    return f"{t.dtype} {list(t.shape)} on {t.device.type} {values}"  # unless flat


def to_second_device(t):  # if moves
    """Keeps the strides, which .to() does not."""  # if moves
    length = t.untyped_storage().nbytes() // t.element_size()  # if moves
    whole = t.as_strided((length,), (1,), 0).to(second_device)  # if moves
    return whole.as_strided(t.shape, t.stride(), t.storage_offset())  # if moves


def each_tensor(function, args):  # unless as_given
    return torch.utils._pytree.tree_map_only(torch.Tensor, function, args)  # unless as_given


def state_of(module):  # if state
    module = getattr(module, "_orig_mod", module)  # if state
    is_module = isinstance(module, torch.nn.Module)  # if state
    return dict([*module.named_buffers(), *module.named_parameters()]) if is_module else {}  # if state


def agree(a, b):  # if rounds
    """A layer rounds, so floats may differ a little."""  # if rounds
    a, b = (re.split(r"(-?\\d+(?:\\.\\d+)?e[-+]\\d+|-?\\d+\\.\\d+)", text) for text in (a, b))  # if rounds
    floats = (torch.tensor([float(word) for word in words[1::2]]) for words in (a, b))  # if rounds
    return a[::2] == b[::2] and torch.allclose(*floats, TOLERANCE, TOLERANCE)  # if rounds


def observe(module, args):
    result = module(*args)  # unless keywords
    result = module(*args[0], **args[1])  # if keywords
    seen = {"result": [describe(t) for t in torch.utils._pytree.tree_leaves(result)]}  # if flat
    seen = {"result": torch.utils._pytree.tree_map(describe, result)}  # unless flat
    state = {f"input {i}": t for i, t in enumerate(torch.utils._pytree.tree_leaves(args))}  # if state
    state |= {name: state_of(module)[name] for name in exposed}  # if state
    seen.update({name: describe(t) for name, t in state.items()})  # if state
    named = {f"output {i}": t for i, t in enumerate(torch.utils._pytree.tree_leaves(result))} | state  # if aliasing
    named = {name: t for name, t in named.items() if torch.is_tensor(t) and t.numel()}  # if aliasing
    at = {name: plain(t).untyped_storage().data_ptr() for name, t in named.items()}  # if aliasing
    seen["shared storage"] = [(a, b) for a in at for b in at if a < b and at[a] == at[b]]  # if aliasing
    for i in OWN_RESULTS:  # if writes
        t = torch.utils._pytree.tree_leaves(result)[i].data  # if writes
        t.fill_(0 if t.any() else 1)  # if writes
    return str(seen)
'''

_OF_FILE = '''def pipeline_file():
    """The one that is given as an argument, or else the one that was tested, or else its copy beside this script."""
    copy = os.path.join(os.path.dirname(os.path.abspath(__file__)), "pipeline.py")
    return next(filter(os.path.exists, [*sys.argv[1:], {file!r}, copy]))


def build():
    built = {route}
    return built.module() if isinstance(built, torch.export.ExportedProgram) else built
'''

_MAIN = """
if __name__ == "__main__":
    import faulthandler  # if hang
    import re  # if rounds

    TOLERANCE = {tolerance}  # if rounds
    OWN_RESULTS = {own}  # if writes
    faulthandler.dump_traceback_later({seconds}, exit=True)  # if hang
    dynamic_shapes = globals().get("DYNAMIC")
    second_device = "{second_device}"  # if moves
    eager = {reference}()  # if plain
    with AllOnCpu():  # if to_cpu
        eager = M()  # if to_cpu
    under_test = build()  # unless rebuilds
    exposed = sorted(state_of(M()).keys() & state_of(under_test).keys())  # if state
    same = True
    for call in range({calls}):
        make_inputs = globals().get("inputs2", inputs) if call % 2 else inputs
        expected = observe(eager, make_inputs())  # if plain
        with AllOnCpu():  # if to_cpu
            expected = observe(eager, make_inputs())  # if to_cpu
        expected = observe({reference}(), make_inputs())  # if flat
        expected = expected.replace(" on {first_type} ", " on {second_type} ")  # if moves
        print("expected:", expected, flush=True)
        under_test = build()  # if rebuilds
        actual = observe(under_test, make_inputs())  # if as_given
        actual = observe(under_test, each_tensor(plain, make_inputs()))  # if unwraps
        actual = observe(under_test, each_tensor(to_second_device, make_inputs()))  # if moves
        print("actual:  ", actual, flush=True)
        same = same and actual == expected  # unless rounds
        same = same and agree(actual, expected)  # if rounds
    raise SystemExit(0 if same else 1)
"""


def _select(text: str, flags: dict[str, bool]) -> str:
    lines = []
    for line in text.splitlines():
        if (tagged := _CONDITION.fullmatch(line)) is None:
            lines.append(line)
        elif flags[tagged[3]] == (tagged[2] == "if"):
            lines.append(tagged[1])
    # Dropped lines leave gaps behind.
    return re.sub(r"\n{4,}", "\n\n\n", re.sub(r":\n\n+", ":\n", "\n".join(lines))) + "\n"


def _prelude() -> str:
    source = devices.SIM_LOADER.read_text()
    function = source[source.index("def load_sim_device") :].rstrip()
    build = (str(torch.__version__), torch.version.git_version, torch.compiled_with_cxx11_abi())
    return _SIM_PRELUDE.format(function=function, build=build)


def _route(pipeline: Pipeline, options: Options, excerpt: Excerpt, given: dict[str, str]) -> str:
    """An expression for what the pipeline builds, whose code goes into `excerpt`."""
    source = _route(pipeline.after, options, excerpt, given) if pipeline.after else "M()"
    if pipeline.file:
        excerpt.add(plugin.load_file)
        return f"load_file(pipeline_file()).build({source})"
    name = "build_" + re.sub(r"\W", "_", pipeline.name)
    excerpt.add(pipeline.build, name)
    spelled = {
        **given,
        "options": "{'dynamic_shapes': dynamic_shapes}",
        "device": repr(options.device),
    }
    spelled["passes"] = repr(pipeline.name.split("+")[1:])
    wanted = list(inspect.signature(pipeline.build).parameters)[1:]
    return f"{name}({', '.join([source, *(spelled.get(key, key) for key in wanted)])})"


def _own_results(subject: Subject) -> list[int]:
    """The positions of the results that the caller writes to."""
    if not subject.caller_writes:
        return []
    module, args = subject.module(), subject.inputs(0)
    unheld = caller.watch(subject.run_eagerly(module, args))
    return unheld()


def write(finding: Finding, options: Options) -> str:
    pipeline, excerpt = finding.pipeline, Excerpt(options.device)
    with loading.load(finding.source, "program.py", options.device) as subject:
        # A program that fails in eager has no results.
        given, own = spelled_arguments(subject), [] if pipeline.name == "eager" else _own_results(subject)
    second = options.second_device if pipeline.traits.moves else ""
    flags = {
        "flat": pipeline.promise == "outputs",
        "state": pipeline.promise != "outputs",
        "aliasing": pipeline.promise == "aliasing",
        "keywords": given["kwargs"] != "{}",
        "writes": bool(own),
        "rounds": subject.rounds,
        "hang": finding.kind == "hang",
        "moves": bool(second),
        "rebuilds": pipeline.traits.may_keep_state,
        "unwraps": pipeline.traits.plain,
        "as_given": not second and not pipeline.traits.plain,
        "to_cpu": second == "cpu",
        "plain": pipeline.promise != "outputs" and second != "cpu",
    }
    if flags["to_cpu"]:
        excerpt.add(devices.AllOnCpu)
    if (text := pipeline.traits.scripts.get(finding.kind)) is None:
        route = _route(pipeline, options, excerpt, given)
        if inspect.signature(pipeline.build).return_annotation is ExportedProgram:
            route += ".module()"
        build = (
            _OF_FILE.format(file=pipeline.file, route=route) if pipeline.file else f"def build():\n    return {route}\n"
        )
        text = f"\n{excerpt.text()}\n\n\n{build}"
    if '__name__ == "__main__"' not in text:
        main = _MAIN.format(
            seconds=_HANG_SECONDS,
            calls=subject.call_count,
            own=own,
            tolerance=tensors.TOLERANCE,
            reference="reference" if "def reference(" in text else "M",
            second_device=full_name(second),
            first_type=options.device,
            second_type=second,
        )
        text = "\n".join([text, _OBSERVE, main])
    prelude = f"\n{_prelude()}" if "sim" in (options.device, second) else ""
    module = finding.source.replace("import torch\n", f"import torch\n{prelude}", 1)
    return f"{module}\n\n{_select(text, flags).strip()}\n"
