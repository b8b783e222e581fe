"""`torch.compile` with Inductor."""

import functools

from .. import compiling
from . import Pipeline

REPRO = """
def build():
    return torch.compile(M(), backend="inductor", fullgraph=True, options={"emulate_precision_casts": True})
"""

PIPELINE = Pipeline(
    functools.partial(compiling.run, backend="inductor"), REPRO, prepare=compiling.prepare_inductor, warm_up=False
)
