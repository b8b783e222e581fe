"""The simulated device and CUDA. `gpus` is imported before PyTorch, so this file imports nothing."""
