"""Runs work in a fork that is then thrown away, so that this process stays free of CUDA and may fork again."""

import contextlib
import importlib
import json
import os
import sys
from collections.abc import Callable
from typing import Any


def ask(question: Callable[[], Any]) -> Any:
    """Returns the answer, which has to be JSON, or None if the fork raises or dies."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(writing, "w") as pipe:
                pipe.write(json.dumps(question()))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return json.loads(answer or "null")


def import_for(work: Callable[[], None]) -> None:
    """Imports the modules that `work` would, which is most of what its first run costs."""

    def modules() -> list[str]:
        work()
        return list(sys.modules)

    for name in ask(modules) or ():
        # Some were made at run time, and have no file.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
