"""Runs a module in eager and on each pipeline, and describes what happened."""
