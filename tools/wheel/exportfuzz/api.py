"""`exportfuzz check` on a module object. PyTorch is imported only when it is called, since the launcher loads this."""

import contextlib
import importlib.machinery
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import torch

_LOADER = """\
import sys

import torch

sys.path[:0] = {path!r}


def load(part):
    return torch.load(f"{{__file__}}.{{part}}", weights_only=False)


def model():
    return load("module")


def inputs():
    return load("inputs")


EXPORT = load("export")
"""
_SECOND_INPUTS = """

def inputs2():
    return load("inputs2")
"""


class Error(Exception):
    """Nothing could be checked. The module fails in eager, an argument is wrong, or the environment is broken."""


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    code: str


@dataclass(frozen=True)
class Result:
    pipeline: str
    verdict: Literal["ok", "differs", "unsupported", "skipped"]
    kind: str  # It is empty unless the verdict is "differs".
    detail: str
    places: tuple[Place, ...]
    notes: tuple[str, ...]
    submodule: str | None
    traceback: str | None
    known: str | None = None  # This is the id of the known fault that it is.

    def __str__(self) -> str:
        head = f"{self.pipeline}: {self.verdict}" + f" ({self.kind})" * bool(self.kind)
        places = [f"{place.file}:{place.line}: {place.code}" for place in self.places]
        return "\n    ".join(filter(None, [head, self.detail, *places, *self.notes]))


@dataclass(frozen=True)
class Report:
    results: tuple[Result, ...]
    versions: Mapping[str, str]
    outcome: Literal["pass", "fail", "inconclusive"]
    reasons: tuple[str, ...]  # They say why it is not "pass".

    def __getitem__(self, pipeline: str) -> Result:
        return {result.pipeline: result for result in self.results}[pipeline]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __str__(self) -> str:
        return "\n".join(map(str, self.results))

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        return self.outcome == "pass"

    def assert_ok(self) -> None:
        __tracebackhide__ = True
        if not self.ok:
            why = "The module differs from eager." if self.outcome == "fail" else " ".join(self.reasons)
            raise AssertionError(f"{why}\n{self}")


def _result(fields: dict[str, Any]) -> Result:
    places = tuple(Place(each["file"], each["line"], each["code"]) for each in fields.get("places", ()))
    notes = tuple(filter(None, [*fields.get("notes", ()), fields.get("advice")]))
    said = [fields[key] for key in ("pipeline", "verdict", "kind")]
    detail = fields["detail"].removeprefix(f"{places[0].file}:{places[0].line}: " if places else "")
    more = [fields.get(key) for key in ("submodule", "traceback", "known")]
    return Result(said[0], said[1], said[2], detail, places, notes, *more)


def _save(module: "torch.nn.Module", parts: Mapping[str, object], loader: Path) -> None:
    import cloudpickle
    import torch

    with contextlib.ExitStack() as stack:
        # pytest can load a test's file under a name by which another process cannot import it.
        for name in {type(each).__module__ for each in module.modules()} - cloudpickle.list_registry_pickle_by_value():
            if name in sys.modules and importlib.machinery.PathFinder.find_spec(name.partition(".")[0]) is None:
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        for part, value in {"module": module, **parts}.items():
            try:
                torch.save(value, f"{loader}.{part}", pickle_module=cloudpickle)
            except Exception as error:
                raise Error(f"the {part} cannot be pickled for the process that checks it: {error}") from error
    text = _LOADER.format(path=[os.path.abspath(entry) for entry in sys.path])
    loader.write_text(text + _SECOND_INPUTS * ("inputs2" in parts), "utf-8")


def check(
    module: "torch.nn.Module",
    args: "Sequence[Any] | torch.Tensor" = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    args2: "Sequence[Any] | torch.Tensor | None" = None,
    kwargs2: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    export: Mapping[str, Any] | None = None,
    pipelines: Sequence[str | os.PathLike[str]] | str = (),
    calls: int | None = None,
    device: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: float | None = None,
) -> Report:
    """Compares a copy of `module` with eager on each pipeline.

    Later calls take other data, and other sizes within `dynamic_shapes`. The second takes `args2` and `kwargs2`, if
    either is given.
    """

    def call(positional: Any, keywords: Mapping[str, Any] | None) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return tuple(positional) if isinstance(positional, Sequence) else (positional,), dict(keywords or {})

    parts = {"inputs": call(args, kwargs), "export": {"dynamic_shapes": dynamic_shapes, **(export or {})}}
    if args2 is not None or kwargs2 is not None:
        parts["inputs2"] = call(args if args2 is None else args2, kwargs if kwargs2 is None else kwargs2)
    names = pipelines if isinstance(pipelines, str) else ",".join(os.fspath(each) for each in pipelines)
    flags = {
        "pipelines": names or None,
        "calls": calls,
        "device": device,
        "rtol": rtol,
        "atol": atol,
        "timeout": timeout,
    }
    command = [os.environ["EXPORTFUZZ"]] if os.environ.get("EXPORTFUZZ") else [sys.executable, "-m", "exportfuzz"]
    command += ["check", "--json", "--traceback", "--python", sys.executable]
    command += [f"--{name}={value}" for name, value in flags.items() if value is not None]
    with tempfile.TemporaryDirectory(prefix="exportfuzz-") as folder:
        loader = Path(folder, "exportfuzz_module.py")
        _save(module, parts, loader)
        done = subprocess.run([*command, loader], capture_output=True, encoding="utf-8", errors="replace")
    reply = json.loads(done.stdout or "{}")
    if not reply or any(reason.startswith("A build is broken") for reason in reply["reasons"]):
        raise Error(done.stderr.replace(f"{loader}: ", "").strip())
    reasons = tuple(reason.replace(str(loader), "The module") for reason in reply["reasons"])
    return Report(tuple(map(_result, reply["results"])), reply["versions"], reply["outcome"], reasons)
