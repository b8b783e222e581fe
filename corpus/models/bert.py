"""A small BERT encoder."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.BertConfig(
            vocab_size=64, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
        )
        self.inner = transformers.BertModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"input_ids": torch.randint(64, (2, 5)), "attention_mask": torch.ones(2, 5, dtype=torch.int64)}
