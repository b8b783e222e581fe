"""Has Bazel build what goes into the wheel. Hatchling, which calls this, writes the wheel and its metadata."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).absolute().parent))

import platform_tag

import target


class BazelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("exportfuzz has no editable install: tools/exportfuzz runs a checkout as it is")
        if self.metadata.version != target.version():
            sys.exit(f"this source archive is for {self.metadata.version}, not {target.version()}: build a checkout")
        environment = {**target.outside_isolation(), "EXPORTFUZZ_PYTHON": target.python()}
        self._scratch = tempfile.mkdtemp(prefix="exportfuzz-wheel-")
        package = Path(self._scratch, "exportfuzz")
        if subprocess.run([Path(self.root, "tools/wheel/build.sh"), package], env=environment).returncode != 0:
            shutil.rmtree(self._scratch)
            sys.exit("exportfuzz could not be built; the cause is above")
        build_data["force_include"][str(package)] = "exportfuzz"
        # The binary does not link Python, so one wheel serves every version of it.
        build_data.update(pure_python=False, tag="py3-none-" + platform_tag.of(package))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)
