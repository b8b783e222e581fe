"""Each file here is one pipeline, named after it with `_` for `-`.

A file imports what PyTorch does not bring only inside functions, so that it loads wherever PyTorch does.
"""
