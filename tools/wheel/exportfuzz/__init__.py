"""Checks a module object from Python. The work is done by the `exportfuzz` command, which `__main__` launches."""

from .api import Error, Place, Report, Result, check

__all__ = ["Error", "Place", "Report", "Result", "check"]
