"""Faster ways through PyTorch's stages, for screening."""
