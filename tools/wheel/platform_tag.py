"""Names the oldest glibc that the binaries of a package can run on, as a wheel's tag does."""

import platform
import re
from pathlib import Path


def of(package: Path) -> str:
    """A binary's string table has the name of each version of glibc's symbols that it asks for."""
    contents = (file.read_bytes() for file in package.rglob("*") if file.is_file())
    binaries = (each for each in contents if each.startswith(b"\x7fELF"))
    minor = max(int(number) for each in binaries for number in re.findall(rb"\0GLIBC_2\.(\d+)", each))
    return f"manylinux_2_{minor}_{platform.machine()}"
