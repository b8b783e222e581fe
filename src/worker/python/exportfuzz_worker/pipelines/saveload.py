"""The exported program, saved and loaded again."""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator

import torch

from ..trial import Trial
from . import Pipeline


@contextlib.contextmanager
def _logged_cause() -> Iterator[None]:
    """`load` logs what went wrong, then raises the same words for every cause. This chains the two."""
    logged: list[BaseException] = []

    def keep(record: logging.LogRecord) -> bool:
        if (error := sys.exc_info()[1]) is not None:
            logged.append(error)
        return False

    logger, silenced = logging.getLogger("torch.export"), logging.root.manager.disable
    logger.addFilter(keep)
    logging.disable(logging.INFO)
    try:
        yield
    except Exception as error:
        if logged and error.__cause__ is None:
            error.__cause__ = logged[0]
        raise
    finally:
        logging.disable(silenced)
        logger.removeFilter(keep)


def run(trial: Trial) -> None:
    # The loaded program has to take whatever the saved one takes.
    trial.check_guards(trial.exported())
    program, file = trial.exported(), io.BytesIO()
    with trial.stage("serialize"):
        torch.export.save(program, file)
        file.seek(0)
        with _logged_cause():
            loaded = torch.export.load(file)
    trial.result["calls"] = trial.run_program(loaded)


REPRO = """
def build():
    import io

    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    return torch.export.load(file).module()
"""

PIPELINE = Pipeline(run, REPRO)
