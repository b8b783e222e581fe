"""Makes the simulated device usable from Python. Repro scripts carry a copy of the function, so it stands alone."""

import torch


def load_sim_device(path: str) -> None:
    """Registers the device "sim:0" from libsim_device.so, which must be built against this PyTorch."""
    import contextlib
    import types

    if hasattr(torch, "sim"):
        return
    # Autograd starts a thread for each device it finds on first use, and then refuses to run in a forked child.
    # Used before the device exists, it starts none, and the calling thread does the device's work.
    with torch.inference_mode(False), torch.enable_grad():
        torch.ones((), device="cpu", requires_grad=True).backward()
    torch.autograd.set_multithreading_enabled(False)

    torch.ops.load_library(path)
    torch.utils.rename_privateuse1_backend("sim")
    module = types.ModuleType("torch.sim")
    vars(module).update(
        is_available=lambda: True,
        is_initialized=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        device=lambda device: contextlib.nullcontext(),
        get_amp_supported_dtype=lambda: [torch.float16, torch.bfloat16],
        _is_in_bad_fork=lambda: False,
        # The device draws from the CPU's generator.
        manual_seed_all=lambda seed: torch.default_generator.manual_seed(seed),
        get_rng_state=lambda device=None: torch.get_rng_state(),
        set_rng_state=lambda state, device=None: torch.set_rng_state(state),
    )
    torch._register_device_module("sim", module)
