"""Loads the module under test, and makes its arguments."""
