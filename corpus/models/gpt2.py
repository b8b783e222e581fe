"""A small GPT-2, on a prompt with no mask."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.GPT2Config(
            vocab_size=64,
            n_embd=16,
            n_layer=1,
            n_head=2,
            n_positions=16,
            bos_token_id=0,
            eos_token_id=0,
            use_cache=False,
        )
        self.inner = transformers.GPT2LMHeadModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"input_ids": torch.randint(64, (2, 5))}
