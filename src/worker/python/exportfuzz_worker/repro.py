"""Writes the part of a repro.py that follows the module."""

import inspect
import re

from . import devices, pipelines
from .channel import Json
from .options import Options, full_name

_HANG_SECONDS = 60

# In every snippet, a line that ends in `# if FLAG` or `# unless FLAG` is kept or dropped accordingly.
_CONDITION = re.compile(r"(.*?)  # (if|unless) (\w+)")

_OBSERVE = '''
def plain(t):
    """The ordinary tensor behind a subclass."""
    with torch._C.DisableTorchFunction():
        return plain(getattr(t, t.__tensor_flatten__()[0][0])) if hasattr(t, "__tensor_flatten__") else t.detach()


def describe(t):
    """As text, in which NaN equals NaN. Adding 0 turns -0.0 into 0.0."""
    if not torch.is_tensor(t):
        return repr(t)
    values = [value + 0 for value in plain(t).cpu().flatten().tolist()]
    return f"{t.dtype} {list(t.shape)} {values}"  # if flat
    return f"{t.dtype} {list(t.shape)} on {t.device.type} {values}"  # unless flat


def to_second_device(t):  # if moves
    """Keeps the strides, which .to() does not."""  # if moves
    length = t.untyped_storage().nbytes() // t.element_size()  # if moves
    whole = t.as_strided((length,), (1,), 0).to(second_device)  # if moves
    return whole.as_strided(t.shape, t.stride(), t.storage_offset())  # if moves


def observe(module, args):
    from operator import attrgetter  # if buffers

    result = module(*args)
    seen = {"result": [describe(t) for t in torch.utils._pytree.tree_leaves(result)]}  # if flat
    seen = {"result": torch.utils._pytree.tree_map(describe, result)}  # unless flat
    state = {f"input {i}": t for i, t in enumerate(args)}  # if state
    for name, _ in [*M().named_buffers(), *M().named_parameters()]:  # if buffers
        state[name] = attrgetter(name)(module)  # if buffers
    seen.update({name: describe(t) for name, t in state.items()})  # if state
    named = {f"output {i}": t for i, t in enumerate(torch.utils._pytree.tree_leaves(result))} | state  # if aliasing
    named = {name: t for name, t in named.items() if torch.is_tensor(t) and t.numel()}  # if aliasing
    at = {name: plain(t).untyped_storage().data_ptr() for name, t in named.items()}  # if aliasing
    seen["shared storage"] = [(a, b) for a in at for b in at if a < b and at[a] == at[b]]  # if aliasing
    return str(seen)
'''

_MAIN = """
if __name__ == "__main__":
    import faulthandler  # if hang

    faulthandler.dump_traceback_later({seconds}, exit=True)  # if hang
    torch.backends.cudnn.allow_tf32 = False  # if cuda
    dynamic_shapes = globals().get("DYNAMIC")
    second_device = "{second_device}"  # if moves
    eager = {reference}()  # if plain
    with AllOnCpu():  # if to_cpu
        eager = M()  # if to_cpu
    under_test = build()
    same = True
    for make_inputs in (inputs, globals().get("inputs2", inputs)):
        expected = observe(eager, make_inputs())  # if plain
        with AllOnCpu():  # if to_cpu
            expected = observe(eager, make_inputs())  # if to_cpu
        expected = observe({reference}(), make_inputs())  # if flat
        expected = expected.replace(" on {first_type} ", " on {second_type} ")  # if moves
        print("expected:", expected, flush=True)
        actual = observe(under_test, make_inputs())  # unless moves
        actual = observe(under_test, [to_second_device(t) for t in make_inputs()])  # if moves
        print("actual:  ", actual, flush=True)
        same = same and actual == expected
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
    return f'import os\n\n\n{function}\n\n\nload_sim_device(os.path.join(os.path.dirname(__file__), "sim_device.so"))\n'


def write(request: Json, options: Options) -> Json:
    if request["pipeline"] not in pipelines.names():
        raise ValueError(f"there is no pipeline named {request['pipeline']}")
    pipeline = pipelines.find(request["pipeline"])
    second = pipeline.moves_to(options) if pipeline.moves_to else ""
    state = request["state"] or request["aliasing"]
    flags = {
        "flat": pipeline.flat,
        "state": state,
        "buffers": state and pipeline.exposes_state,
        "aliasing": request["aliasing"],
        "hang": request["kind"] == "hang",
        "cuda": options.device == "cuda",
        "cpu": options.device == "cpu",
        "moves": bool(second),
        "to_cpu": second == "cpu",
        "plain": not pipeline.flat and second != "cpu",
    }
    text = pipeline.scripts.get(request["kind"], pipeline.repro)
    if flags["to_cpu"]:
        text = f"\nfrom typing import Any\n\n\n{inspect.getsource(devices.AllOnCpu)}\n{text}"
    if '__name__ == "__main__"' not in text:
        main = _MAIN.format(
            seconds=_HANG_SECONDS,
            reference="reference" if "def reference(" in text else "M",
            second_device=full_name(second),
            first_type=options.device,
            second_type=second,
        )
        text = "\n".join([text, _OBSERVE, main])
    return {"text": "\n" + _select(text, flags), "prelude": _prelude() if "sim" in (options.device, second) else ""}
