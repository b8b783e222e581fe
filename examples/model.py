"""A model to try `exportfuzz check` and `exportfuzz reduce` on. PyTorch 2.14.1 gets its cast to float64 wrong."""

import torch


class Smoother(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = torch.nn.Linear(4, 4)
        self.last = torch.nn.Buffer(torch.zeros(4, dtype=torch.float64))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        self.last.copy_(self.project(x).tanh().detach())
        return self.last * 2


def inputs() -> tuple[torch.Tensor]:
    return (torch.randn(4),)
