"""A small Mamba, which is a state-space model."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.MambaConfig(
            vocab_size=64, hidden_size=16, state_size=4, num_hidden_layers=1, use_cache=False
        )
        self.inner = transformers.MambaModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"input_ids": torch.randint(64, (2, 3))}
