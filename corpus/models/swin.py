"""A small Swin transformer, with shifted windows."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.SwinConfig(
            image_size=16, patch_size=2, embed_dim=8, depths=[2], num_heads=[2], window_size=4
        )
        self.inner = transformers.SwinModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"pixel_values": torch.randn(1, 3, 16, 16)}
