"""A small Gemma 3, whose cache has a sliding window, through a prefill and three decoding steps."""

import torch
import transformers
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

TOKENS = torch.export.Dim("tokens", min=1, max=8)
DYNAMIC = {"input_ids": {1: TOKENS}, "cache_position": {0: TOKENS}}


def model():
    config = transformers.Gemma3TextConfig(
        vocab_size=64,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        num_key_value_heads=1,
        head_dim=8,
        sliding_window=12,
    )
    gemma = transformers.Gemma3ForCausalLM(config).eval()
    gemma.generation_config = transformers.GenerationConfig(use_cache=True, cache_implementation="static")
    return TorchExportableModuleWithStaticCache(gemma, batch_size=1, max_cache_len=16)


def inputs():
    yield {"input_ids": torch.randint(64, (1, 4)), "cache_position": torch.arange(4)}
    for position in range(4, 7):
        yield {"input_ids": torch.randint(64, (1, 1)), "cache_position": torch.tensor([position])}
