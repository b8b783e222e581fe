"""The simulated device under PyTorch's Python layers. Arguments: sim_device.py and libsim_device.so."""

import copy
import io
import os
import runpy
import sys
import traceback
import unittest
from collections.abc import Callable
from typing import Any

import torch
from torch.export.passes import move_to_device_pass

SIM = "sim:0"
Prepare = Callable[[torch.nn.Module, torch.Tensor], Callable[..., Any]]


class Stateful(torch.nn.Module):
    total: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor([1.0, 2.0, 3.0]))
        self.register_buffer("total", torch.zeros(3))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        x[0].add_(1)
        self.total.add_(x.sum(0))
        return x * self.weight + torch.ones(3, device=x.device), self.total.long()


def data(device: str) -> torch.Tensor:
    return torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], device=device)


def saved_and_loaded(module: torch.nn.Module, x: torch.Tensor) -> torch.nn.Module:
    file = io.BytesIO()
    torch.export.save(torch.export.export(module, (x,)), file)
    file.seek(0)
    return torch.export.load(file).module()


PIPELINES: dict[str, Prepare] = {
    "deepcopy": lambda m, x: copy.deepcopy(m),
    "export": lambda m, x: torch.export.export(m, (x,)).module(),
    "strict": lambda m, x: torch.export.export(m, (x,), strict=True).module(),
    "decomposed": lambda m, x: torch.export.export(m, (x,)).run_decompositions().module(),
    "saveload": saved_and_loaded,
    "aot-eager": lambda m, x: torch.compile(m, backend="aot_eager", fullgraph=True),
}


class FromPythonTest(unittest.TestCase):
    def assert_like_eager(self, run: Callable[..., Any], device: str) -> None:
        eager = Stateful()
        for _ in range(2):
            x, y = data("cpu"), data(device)
            expected, actual = (x, *eager(x)), (y, *run(y))
            self.assertEqual([t.tolist() for t in actual], [t.tolist() for t in expected])
            self.assertEqual({str(t.device) for t in actual}, {device})

    def assert_pipelines_work(self, device: str) -> None:
        for name, prepare in PIPELINES.items():
            try:
                torch.compiler.reset()
                self.assert_like_eager(prepare(Stateful().to(device), data(device)), device)
            except Exception as error:
                raise AssertionError(f"{name} fails on {device}") from error

    def test_printing_names_the_device(self) -> None:
        self.assertEqual(repr(torch.tensor([1.5, 2.0], device="sim")), "tensor([1.5000, 2.0000], device='sim:0')")

    def test_backward_crosses_devices(self) -> None:
        x = torch.ones(2, requires_grad=True)
        y = torch.tensor([2.0, 3.0], device=SIM, requires_grad=True)
        (x.to(SIM) * y * y).sum().backward()
        assert x.grad is not None and y.grad is not None
        self.assertEqual((x.grad.tolist(), y.grad.tolist()), ([4, 9], [4, 6]))

    def test_resizing_a_storage_keeps_its_bytes(self) -> None:
        x = data(SIM)
        x.untyped_storage().resize_(64)
        self.assertEqual((x.untyped_storage().nbytes(), x.tolist()), (64, data("cpu").tolist()))

    def test_pipelines_on_the_cpu_are_undisturbed(self) -> None:
        self.assert_pipelines_work("cpu")

    def test_moving_a_program_both_ways(self) -> None:
        for source, target in ("cpu", SIM), (SIM, "cpu"):
            program = torch.export.export(Stateful().to(source), (data(source),))
            self.assert_like_eager(move_to_device_pass(program, target).module(), target)

    def test_pipelines_on_sim_before_and_after_a_fork(self) -> None:
        self.assert_pipelines_work(SIM)
        child = os.fork()
        if child == 0:
            try:
                self.assert_pipelines_work(SIM)
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


if __name__ == "__main__":
    load_sim_device = runpy.run_path(sys.argv[1])["load_sim_device"]
    load_sim_device(sys.argv[2])
    load_sim_device(sys.argv[2])  # A repro script may load it again inside a worker.
    unittest.main(argv=sys.argv[:1])
