"""DistilGPT2 with no attention mask, for which it looks for packed sequences in a way that TVM cannot compile."""

import torch
from distilgpt2 import model  # noqa: F401


def inputs():
    return {"input_ids": torch.randint(50257, (1, 16)), "use_cache": False}
