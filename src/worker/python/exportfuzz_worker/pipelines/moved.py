"""The exported program, moved to a second device by `move_to_device_pass`."""

from torch.export import ExportedProgram

from ..check.errors import TargetError
from ..check.trial import Skip, Trial
from ..devices import devices
from ..runtime.options import Options
from .common.pipeline import Traits

PROMISE = "state"


def build(program: ExportedProgram, second_device: str) -> ExportedProgram:
    from torch.export.passes import move_to_device_pass

    return move_to_device_pass(program, second_device)


def _prepare(options: Options) -> str | None:
    problem = devices.load(options.second_device, options.sim_library)
    return problem and f"there is no second device: {problem}"


def _run_reference(trial: Trial) -> None:
    trial.result["moved_to"] = trial.options.second_device
    # A module that starts on the CPU has one device before the pass as well, so eager as it is stays the reference.
    if trial.options.second_device == "cpu":
        if trial.draws and trial.options.device == "cuda":
            raise Skip("the CPU has other random numbers than the GPU")
        try:
            with devices.AllOnCpu():
                trial.result["reference"] = trial.call_each(trial.subject.module(), stage="eager")
        except TargetError as error:
            raise Skip(f"eager fails once all is on one device: {error}") from None


TRAITS = Traits(
    80,
    "moving to a device",
    "move",
    0.04,
    edits=True,
    moves=True,
    prepare=_prepare,
    before=_run_reference,
    share=0.5,
    component="`move_to_device_pass`",
    shipped=False,
)
