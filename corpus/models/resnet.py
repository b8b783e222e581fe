"""A small ResNet."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], layer_type="basic")
        self.inner = transformers.ResNetModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"pixel_values": torch.randn(2, 3, 32, 32)}
