"""Prints where this interpreter's LibTorch is: its header folder, its library folder and its C++ ABI, a line each."""

import sys
from pathlib import Path

import torch


def main() -> None:
    package = Path(torch.__file__).resolve().parent
    libraries = (package / "lib" / "libtorch_cpu.so").resolve().parent
    # Wheels and source trees keep the headers in the package. conda keeps them and the libraries in its prefix, which
    # need not be that of a virtual environment on top.
    for headers in (package / "include", libraries.with_name("include")):
        if (headers / "ATen").is_dir():
            print(headers)
            print(libraries)
            print(int(torch.compiled_with_cxx11_abi()))
            return
    sys.exit(f"{sys.executable}: this PyTorch came without its C++ headers")


if __name__ == "__main__":
    main()
