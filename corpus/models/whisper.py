"""A small Whisper, which turns speech into text."""

import torch
import transformers


class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        config = transformers.WhisperConfig(
            vocab_size=64,
            num_mel_bins=8,
            d_model=16,
            encoder_layers=1,
            decoder_layers=1,
            encoder_attention_heads=2,
            decoder_attention_heads=2,
            encoder_ffn_dim=32,
            decoder_ffn_dim=32,
            max_source_positions=8,
            max_target_positions=8,
            pad_token_id=0,
            use_cache=False,
        )
        self.inner = transformers.WhisperModel(config).eval()

    def forward(self, **arguments):
        return self.inner(**arguments)[0]


def inputs():
    return {"input_features": torch.randn(1, 8, 16), "decoder_input_ids": torch.randint(64, (1, 3))}
