"""An LSTM that keeps its state in buffers, over three chunks of a stream."""

import torch


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = torch.nn.LSTM(4, 8, batch_first=True)
        self.hidden = torch.nn.Buffer(torch.zeros(1, 2, 8))
        self.cell = torch.nn.Buffer(torch.zeros(1, 2, 8))

    def forward(self, chunk):
        result, (hidden, cell) = self.lstm(chunk, (self.hidden.clone(), self.cell.clone()))
        self.hidden.copy_(hidden.detach())
        self.cell.copy_(cell.detach())
        return result


def inputs():
    for _ in range(3):
        yield torch.randn(2, 3, 4)
