"""Turns .xf programs and .py modules into tests of their verdicts.

Other workspaces load this file, so it depends on nothing: not on the rest of this project, nor on other rules.
"""

_BUILT = """#!/bin/sh
exec {command} verify {case} "$@"
"""

_INSTALLED = """#!/bin/sh
if ! command -v "${{EXPORTFUZZ:=exportfuzz}}" >/dev/null; then
  echo "$EXPORTFUZZ: no such command. Install exportfuzz, or set EXPORTFUZZ to its absolute path." >&2
  echo "Bazel's sandbox hides what is under /tmp, unless it is given --sandbox_add_mount_pair=/tmp." >&2
  exit 3
fi
exec "$EXPORTFUZZ" verify {case} "$@"
"""

# What finds an installed command, and what a checkout's tools/exportfuzz finds its build by.
_INHERITED = ["EXPORTFUZZ", "EXPORTFUZZ_CACHE", "EXPORTFUZZ_PYTHON", "HOME", "PATH", "XDG_CACHE_HOME"]

def _quoted(file):
    return "'./%s'" % file.short_path.replace("'", "'\\''")

def _verdict_test_impl(ctx):
    runfiles = ctx.runfiles([ctx.file.src] + ctx.files.data)
    runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data])
    if ctx.attr.exportfuzz:
        script = _BUILT.format(command = _quoted(ctx.executable.exportfuzz), case = _quoted(ctx.file.src))
        runfiles = runfiles.merge_all([
            ctx.runfiles([ctx.executable.exportfuzz]),
            ctx.attr.exportfuzz[DefaultInfo].default_runfiles,
        ])
    else:
        script = _INSTALLED.format(case = _quoted(ctx.file.src))

    # Bazel cannot start a test whose executable has a space in its name.
    launcher = ctx.actions.declare_file(ctx.label.name.replace(" ", "+") + ".sh")
    ctx.actions.write(launcher, script, is_executable = True)
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles),
        RunEnvironmentInfo(ctx.attr.env, [] if ctx.attr.exportfuzz else [n for n in _INHERITED if n not in ctx.attr.env]),
    ]

_verdict_test = rule(
    implementation = _verdict_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "exportfuzz": attr.label(allow_files = True, cfg = "target", executable = True),
        "src": attr.label(allow_single_file = [".py", ".xf"], mandatory = True),
    },
    test = True,
)

def verdict_tests(name, srcs, exportfuzz = None, tags = [], pipelines = [], **kwargs):
    """Makes the test NAME/FILE for each file, and NAME, the suite of them all.

    Each runs `exportfuzz verify FILE`, and so fails when a verdict is not the one that the file expects, a fixed fault
    included. A file that states nothing must not differ from eager.

    Args:
      name: the suite's name.
      srcs: .xf programs and .py modules.
      exportfuzz: the command, as a target. By default it is $EXPORTFUZZ, or else `exportfuzz` on the PATH.
      tags: for each test.
      pipelines: as `--pipelines` takes them, but each .py file is a label.
      **kwargs: for each test: `data` for the files that a module imports or reads, `args` for flags of `verify` such as
        --python, `env`, `size` and the like.
    """
    if not srcs:
        fail("%s has no .xf or .py file" % name)

    if pipelines:
        files = [each for each in pipelines if str(each).endswith(".py")]
        items = ["$(rootpath %s)" % each if each in files else each for each in pipelines]
        kwargs["data"] = kwargs.get("data", []) + [file for file in files if file not in kwargs.get("data", [])]
        kwargs["args"] = kwargs.get("args", []) + ["--pipelines=" + ",".join(items)]

    # Bazel cannot see an installed PyTorch change, so it must not reuse a result.
    uncached = [] if exportfuzz else ["external"]
    tests = ["%s/%s" % (name, str(src).lstrip("@/:").replace("//", "/").replace(":", "/")) for src in srcs]
    for test, src in zip(tests, srcs):
        _verdict_test(name = test, src = src, exportfuzz = exportfuzz, tags = tags + uncached, **kwargs)
    native.test_suite(
        name = name,
        tests = tests,
        tags = ["manual"] if "manual" in tags else [],
        visibility = kwargs.get("visibility"),
    )
