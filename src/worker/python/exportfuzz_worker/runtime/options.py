"""The command line."""

import argparse
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    fd: int
    device: str
    pipelines: tuple[str, ...]
    sim_library: str | None
    searching: bool = False
    pipeline_files: tuple[str, ...] = ()
    job: int | None = None

    @property
    def second_device(self) -> str:
        return "sim" if self.device == "cpu" else "cpu"


def parse() -> Options:
    parser = argparse.ArgumentParser(description="The Python worker of exportfuzz.")
    parser.add_argument("--fd", type=int, required=True, help="a connected socket")
    parser.add_argument("--device", choices=["cpu", "sim", "cuda"], default="cpu")
    parser.add_argument("--pipelines", default="", help="the pipelines to prepare, separated by commas")
    parser.add_argument("--pipeline-file", action="append", default=[], help="the file of one of them")
    parser.add_argument("--sim-library", help="the simulated device's library; without it, one is built when needed")
    parser.add_argument("--searching", action="store_true", help="report lines reached, and prepare for screening")
    parser.add_argument("--job", type=int, help="the number of its job, by which it gets one of the GPUs")
    args = parser.parse_args()
    names, files = tuple(filter(None, args.pipelines.split(","))), tuple(args.pipeline_file)
    return Options(args.fd, args.device, names, args.sim_library, args.searching, files, args.job)


def full_name(device: str) -> str:
    """The device as PyTorch prints it on a tensor."""
    return device if device == "cpu" else f"{device}:0"
