"""A small Llama with a static cache, through a prefill and three decoding steps."""

import torch
import transformers
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

TOKENS = torch.export.Dim("tokens", min=1, max=8)
DYNAMIC = {"input_ids": {1: TOKENS}, "cache_position": {0: TOKENS}}


def model():
    config = transformers.LlamaConfig(
        vocab_size=64, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
    )
    llama = transformers.LlamaForCausalLM(config).eval()
    llama.generation_config = transformers.GenerationConfig(use_cache=True, cache_implementation="static")
    return TorchExportableModuleWithStaticCache(llama, batch_size=1, max_cache_len=16)


def inputs():
    yield {"input_ids": torch.randint(64, (1, 4)), "cache_position": torch.arange(4)}
    for position in range(4, 7):
        yield {"input_ids": torch.randint(64, (1, 1)), "cache_position": torch.tensor([position])}
