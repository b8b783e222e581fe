"""The repro request. A short script is handed over only once it has been seen to fail as the finding does."""

import sys
from unittest import mock

import torch

from ..check.errors import TargetError
from ..runtime.options import Options
from ..subject import loading
from .writer import Finding, Writer

# An error's message may go on with addresses and generated names.
_MESSAGE_PREFIX = 24
_FILE = "repro.py"


def _failure_of(text: str) -> TargetError | None:
    torch.compiler.reset()
    try:
        with (
            mock.patch.object(sys, "argv", [_FILE]),
            loading.load(text.replace('__name__ == "__main__"', "True"), _FILE, "cpu"),
        ):
            return None
    except TargetError as failure:
        return failure


def _reproduces(finding: Finding, text: str) -> bool:
    # A crash would end the worker, so whoever files the finding runs the script.
    if finding.kind == "crash":
        return True
    if (failure := _failure_of(text)) is None:
        return False
    if finding.stops:
        return " ".join(str(failure.raised).strip().partition("\n")[0].split())[:_MESSAGE_PREFIX] in finding.detail
    raised_in = failure.description["frames"][0]["file"]
    return isinstance(failure.raised, AssertionError) and raised_in in (_FILE, "torch/testing/_comparison.py")


def write(finding: Finding, options: Options, brief: bool) -> str:
    """Without `brief`, neither the module nor the pipeline is run."""
    with loading.load(finding.source, "program.py", options.device) as subject:
        for text, control in Writer(finding, subject, options).short_scripts() if brief else ():
            if _reproduces(finding, text) and not (control and _failure_of(control)):
                return text
        return Writer(finding, subject, options).whole_script()
