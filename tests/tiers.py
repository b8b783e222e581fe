"""A pytest plugin that keeps the tests of one tier. The pytest_test macro loads it."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--tier", choices=["fast", "slow"], help="run only the tests of this tier")
    parser.addoption("--slow", action="append", default=[], help="a test function to treat as marked slow")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: it runs in //tests:slow, and not in //...")


def pytest_collection_modifyitems(config, items):
    if not (tier := config.getoption("tier")):
        return
    named = config.getoption("slow")
    others = [
        item
        for item in items
        if (tier == "slow") != bool(item.get_closest_marker("slow") or item.originalname in named)
    ]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


def pytest_sessionfinish(session, exitstatus):
    """A file may have no test in one tier, or none there that --test_filter matches."""
    if session.config.getoption("tier") and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK
