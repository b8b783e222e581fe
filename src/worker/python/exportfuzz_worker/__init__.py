"""Drives PyTorch and TVM and reports what they did. Verdicts are left to the other end of the socket."""
