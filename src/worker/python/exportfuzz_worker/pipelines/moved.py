"""The exported program, moved to a second device by `move_to_device_pass`."""

from .. import devices
from ..errors import TargetError
from ..options import Options, full_name
from ..trial import Skip, Trial
from . import Pipeline


def second_device(options: Options) -> str:
    return "sim" if options.device == "cpu" else "cpu"


def prepare(options: Options) -> str | None:
    problem = devices.problem(second_device(options), options.sim_library)
    return problem and f"there is no second device: {problem}"


def run(trial: Trial) -> None:
    from torch.export.passes import move_to_device_pass

    trial.result["moved_to"] = second_device(trial.options)
    device = full_name(trial.result["moved_to"])
    # A module that starts on the CPU has one device before the pass as well, so eager as it is stays the reference.
    if device == "cpu":
        try:
            with devices.AllOnCpu():
                module = trial.subject.module()
                trial.result["reference"] = trial.call_twice(module, module, stage="eager")
        except TargetError as error:
            raise Skip(f"eager fails once all is on one device: {error}") from None
    trial.check_guards(trial.exported())
    program = trial.export()  # The pass edits its argument.
    with trial.stage("move"):
        program = move_to_device_pass(program, device)
    trial.result["calls"] = trial.run_program(program, lambda call: devices.move(trial.subject.inputs(call), device))


REPRO = """
def build():
    from torch.export.passes import move_to_device_pass

    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return move_to_device_pass(program, second_device).module()
"""

PIPELINE = Pipeline(run, REPRO, prepare=prepare, moves_to=second_device)
