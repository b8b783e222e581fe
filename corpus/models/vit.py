"""A small vision transformer."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.ViTConfig(
            image_size=16,
            patch_size=8,
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
        )
        self.inner = transformers.ViTModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"pixel_values": torch.randn(2, 3, 16, 16)}
