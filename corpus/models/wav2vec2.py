"""A small wav2vec 2.0, on a padded batch of audio."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.Wav2Vec2Config(
            hidden_size=16,
            intermediate_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            conv_dim=(8, 8),
            conv_stride=(5, 2),
            conv_kernel=(10, 3),
            num_conv_pos_embeddings=4,
            num_conv_pos_embedding_groups=2,
        )
        self.inner = transformers.Wav2Vec2Model(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {
        "input_values": torch.randn(2, 100),
        "attention_mask": (torch.arange(100) < torch.tensor([[100], [70]])).long(),
    }
