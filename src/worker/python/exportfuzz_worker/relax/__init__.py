"""What the Relax pipelines have in common. TVM is imported only inside functions."""
