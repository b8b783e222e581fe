"""Faults planted in the real PyTorch and TVM, in memory, to prove that the fuzzer finds them.

Each stage has a file, and each fault is one function or one edit of the source in it. None changes what eager PyTorch
computes. `all` stands for the recall set, which faults.tsv lists, and `steps`, `models`, `late`, `lookalikes`,
`unseen` and `held_out` for those of their own tables, and so does each set of `edits`. The faults of `disruptions`,
`indirect` and `overhead` must be named. Those of `all`, `late`, `unseen` and `held_out` have canaries.

This package loads as the interpreter starts, so it imports PyTorch and TVM only inside functions.
"""

import os

from . import (
    decomposition,
    disguises,
    disruptions,
    dynamo,
    edits,
    functionalization,
    fx_importer,
    held_out,
    indirect,
    late,
    legalization,
    lookalikes,
    models,
    moving,
    overhead,
    program_importer,
    serialization,
    steps,
    tracing,
    unflattening,
    unseen,
)
from .hooks import FAULTS, patch_on_import

RECALL_STAGES = (
    tracing,
    dynamo,
    functionalization,
    decomposition,
    serialization,
    unflattening,
    moving,
    program_importer,
    fx_importer,
    legalization,
    disguises,
)
SETS = {
    "all": RECALL_STAGES,
    "steps": (steps,),
    "models": (models,),
    "late": (late,),
    "lookalikes": (lookalikes,),
    "unseen": (unseen,),
    "held_out": (held_out,),
}

__all__ = ["indirect", "overhead", "plant"]


def plant(names: list[str]) -> None:
    """Raises ValueError, and plants nothing, if a name is unknown or a fault lacks its setting."""
    wanted = {name.strip() for name in names} - {""}
    for word in wanted & SETS.keys():
        homes = {module.__name__ for module in SETS[word]}
        wanted = wanted - {word} | {name for name, fault in FAULTS.items() if fault.home in homes}
    for word in wanted & edits.SETS.keys():
        wanted = wanted - {word} | edits.SETS[word].keys()
    edited = wanted & edits.EDITS.keys()
    wanted -= edited
    if unknown := wanted - FAULTS.keys():
        raise ValueError(f"unknown fault {', '.join(sorted(unknown))}")
    if "relax_refuses_everything_later" in wanted and not os.environ.get(disruptions.COUNTER):
        raise ValueError(f"relax_refuses_everything_later needs {disruptions.COUNTER} to name a file")
    edits.apply(edited)
    patch_on_import([fault for name, fault in FAULTS.items() if name in wanted])
