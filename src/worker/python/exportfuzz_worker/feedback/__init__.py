"""What the search learns from a run: the code that it reached, and where it stopped."""
