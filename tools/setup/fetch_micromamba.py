"""Installs conda-forge's micromamba into a prefix, on a machine that has only Python and py-rattler."""

import asyncio
import sys
from pathlib import Path

import rattler


async def fetch(prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        ["micromamba 2.*"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, target_prefix=prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), Path(sys.argv[2])))
