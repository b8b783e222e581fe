"""DistilGPT2 from Hugging Face, with an attention mask. Needs `transformers`."""

import torch
from transformers import AutoModelForCausalLM


def model():
    return AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()


def inputs():
    tokens = torch.randint(50257, (1, 16))
    return {"input_ids": tokens, "attention_mask": torch.ones_like(tokens), "use_cache": False}


inputs2 = inputs
