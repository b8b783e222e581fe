"""A small T5, with its encoder and its decoder."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.T5Config(
            vocab_size=64, d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2, use_cache=False
        )
        self.inner = transformers.T5ForConditionalGeneration(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"input_ids": torch.randint(64, (2, 5)), "decoder_input_ids": torch.randint(64, (2, 3))}
