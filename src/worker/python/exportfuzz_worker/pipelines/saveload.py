"""The exported program, saved and loaded again."""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator

import torch
from torch.export import ExportedProgram

from .common.pipeline import Traits

PROMISE = "aliasing"
KEEPS = ["gradients", "random", "layout"]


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


@_logged_cause()
def build(program: ExportedProgram) -> ExportedProgram:
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    return torch.export.load(file)


TRAITS = Traits(
    40,
    "serialization",
    "serialize",
    0.05,
    takes_shared_mutation=True,
    share=1.2,
    component="`torch.export.save` or `load`",
)
