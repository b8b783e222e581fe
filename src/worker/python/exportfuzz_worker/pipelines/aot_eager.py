"""`torch.compile` with Dynamo and AOTAutograd, but no compiler behind them."""

import functools

from .. import compiling
from . import Pipeline

REPRO = """
def build():
    return torch.compile(M(), backend="aot_eager", fullgraph=True)
"""

PIPELINE = Pipeline(functools.partial(compiling.run, backend="aot_eager"), REPRO)
