"""Runs Python tests with the toolchain's pytest."""

load("@installed//:paths.bzl", "PYTHON", "TOOLCHAIN")

_LAUNCHER = """#!/bin/sh
export PYTHONDONTWRITEBYTECODE=1 XF_PYTHON='{python}'
exec '{toolchain}/bin/python' -m pytest -p no:cacheprovider \\
  --junitxml="$XML_OUTPUT_FILE" --basetemp="$TEST_TMPDIR/pytest" ${{TESTBRIDGE_TEST_ONLY:+-k "$TESTBRIDGE_TEST_ONLY"}} \\
  {tests} "$@"
"""

def _pytest_test_impl(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name + ".sh")
    tests = " ".join([src.short_path for src in ctx.files.srcs if src.basename.startswith("test_")])
    ctx.actions.write(launcher, _LAUNCHER.format(python = PYTHON, toolchain = TOOLCHAIN, tests = tests), is_executable = True)
    runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.data)
    runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data])
    return [DefaultInfo(executable = launcher, runfiles = runfiles)]

pytest_test = rule(
    doc = "Runs the `srcs` named test_*.py. They find the interpreter under test in $XF_PYTHON.",
    implementation = _pytest_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "srcs": attr.label_list(allow_files = [".py"]),
    },
    test = True,
)
