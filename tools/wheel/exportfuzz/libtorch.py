"""Describes this interpreter's LibTorch without importing torch, which takes seconds."""

import importlib.util
import re
import runpy
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class LibTorch:
    version: str
    folder: str
    size: int  # Tells the builds of one version apart.

    @property
    def release(self) -> str:
        """What fixes the layout of its C++ classes. "2.14.1+cpu" is 2.14.1, but a development build is its commit."""
        public = self.version.partition("+")[0]
        return public if re.fullmatch(r"[\d.]+", public) else self.version


def find() -> LibTorch | None:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return None
    package = Path(spec.origin).parent
    try:
        library = (package / "lib" / "libtorch_cpu.so").resolve()
        version = runpy.run_path(str(package / "version.py"))["__version__"]
        return LibTorch(version, str(library.parent), library.stat().st_size)
    except OSError:
        return None
