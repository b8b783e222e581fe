"""Gathers the licences of the toolchain's packages whose code goes into a wheel."""

import json
import shutil
from pathlib import Path

_PACKAGES = ("benchmark", "cli11", "fmt", "libgcc", "libstdcxx", "nlohmann_json", "plotly", "pugixml")
# pugixml's package has its licence only at the end of its header.
_TEXTS = ("share/licenses/", "include/pugixml.hpp")


def gather(toolchain: Path, out: Path) -> None:
    """`out` gets a folder for each package, with its name, version and licence, and the texts that came with it."""
    for name in _PACKAGES:
        (file,) = toolchain.glob(f"conda-meta/{name}-[0-9]*.json")
        record = json.loads(file.read_text())
        texts = [toolchain / path for path in record["files"] if path.startswith(_TEXTS)]
        texts += Path(record["extracted_package_dir"]).glob("info/licenses/*")
        folder = out / name
        folder.mkdir(parents=True)
        (folder / "NOTICE").write_text(f"{name} {record['version']}, from conda-forge: {record['license']}\n")
        for text in filter(Path.is_file, texts):
            shutil.copyfile(text, folder / text.name)
