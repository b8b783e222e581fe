"""Has Bazel build what goes into the wheel. Hatchling, which calls this, writes the wheel and its metadata."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_HAS_TORCH = "import importlib.util as u, sys; sys.exit(u.find_spec('torch') is None)"


def _outside_isolation() -> dict[str, str]:
    """pip builds in the installing interpreter, but hides that one's packages by these variables."""
    environment = dict(os.environ)
    if "pip-build-env-" in environment.get("PYTHONPATH", ""):
        del environment["PYTHONPATH"]
        environment.pop("PYTHONNOUSERSITE", None)
    return environment


def _installing_python(environment: dict[str, str]) -> str:
    """The interpreter that is being installed into, if it has a PyTorch."""
    candidates = [sys.executable]
    # Other front ends build in an interpreter of their own. Then the active environment is the best guess.
    if "pip-build-env-" not in os.environ.get("PYTHONPATH", ""):
        candidates += [
            f"{os.environ[name]}/bin/python" for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in os.environ
        ]
    for python in filter(os.path.isfile, candidates):
        if subprocess.run([python, "-c", _HAS_TORCH], env=environment, cwd="/").returncode == 0:
            return python
    return ""


class BazelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("exportfuzz has no editable install: tools/exportfuzz runs a checkout as it is")
        environment = _outside_isolation()
        if "EXPORTFUZZ_PYTHON" not in environment:
            environment["EXPORTFUZZ_PYTHON"] = _installing_python(environment)
        self._scratch = tempfile.mkdtemp(prefix="exportfuzz-wheel-")
        package = Path(self._scratch, "exportfuzz")
        if subprocess.run([Path(self.root, "tools/wheel/build.sh"), package], env=environment).returncode != 0:
            shutil.rmtree(self._scratch)
            sys.exit("exportfuzz could not be built; the cause is above")
        build_data["force_include"][str(package)] = "exportfuzz"
        # The binary does not link Python, so one wheel serves every version of it.
        build_data.update(pure_python=False, tag="py3-none-" + sysconfig.get_platform().replace("-", "_"))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)
