"""Runs Python tests with the toolchain's pytest, and divides tests into two tiers.

`//...` is the fast tier and `//tests:slow` is the other. A Python test joins the slow tier with `@pytest.mark.slow`, and
any other test with `tags = SLOW`. A package that has either kind ends with `slow_suite()`.
"""

load("@installed//:paths.bzl", "PYTHON", "TOOLCHAIN")

SLOW = ["manual", "slow"]

_LAUNCHER = """#!/bin/sh
export PYTHONDONTWRITEBYTECODE=1 XF_PYTHON='{python}'
exec '{toolchain}/bin/python' -m pytest -p no:cacheprovider -p tests.tiers \\
  --junitxml="$XML_OUTPUT_FILE" --basetemp="$TEST_TMPDIR/pytest" ${{TESTBRIDGE_TEST_ONLY:+-k "$TESTBRIDGE_TEST_ONLY"}} \\
  {tests} "$@"
"""

def _pytest_test_impl(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name + ".sh")
    tests = " ".join([src.short_path for src in ctx.files.srcs if src.basename.startswith("test_")])
    ctx.actions.write(launcher, _LAUNCHER.format(python = PYTHON, toolchain = TOOLCHAIN, tests = tests), is_executable = True)
    runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.data + ctx.files._plugin)
    runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data])
    return [DefaultInfo(executable = launcher, runfiles = runfiles)]

_pytest_test = rule(
    implementation = _pytest_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "srcs": attr.label_list(allow_files = [".py"]),
        "_plugin": attr.label(allow_single_file = True, default = "//tests:tiers.py"),
    },
    test = True,
)

def pytest_test(name, args = [], slow = [], tags = [], **kwargs):
    """Runs the `srcs` named test_*.py. They find the interpreter under test in $XF_PYTHON.

    It makes NAME_fast, NAME_slow, and NAME, which runs both. A test that is tagged `manual` is only NAME, in neither tier.

    Args:
      name: the name of the whole.
      args: for pytest.
      slow: the names of test functions that are slow though they have no marker.
      tags: for each test.
      **kwargs: for each test: `srcs`, `data`, `size` and the like.
    """
    if "manual" in tags:
        _pytest_test(name = name, args = args, tags = tags, **kwargs)
        return
    args = args + ["--slow=" + each for each in slow]
    _pytest_test(name = name + "_fast", args = args + ["--tier=fast"], tags = tags, **kwargs)
    _pytest_test(name = name + "_slow", args = args + ["--tier=slow"], tags = tags + SLOW, **kwargs)
    native.test_suite(name = name, tags = ["manual"], tests = [name + "_fast", name + "_slow"])

def slow_suite(name = "slow"):
    """Gathers the slow tests that the package has declared so far, for //tests:slow.

    Args:
      name: the suite's name.
    """
    native.test_suite(
        name = name,
        tags = ["manual"],
        tests = [test for test, rule in native.existing_rules().items() if "slow" in rule.get("tags", [])],
        visibility = ["//tests:__pkg__"],
    )
