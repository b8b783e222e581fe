"""Finds the code of a target or of a back end that made a result wrong."""
