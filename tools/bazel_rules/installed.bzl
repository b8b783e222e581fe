"""Exposes what tools/setup installed as the repository @installed."""

_LIBRARY = """
cc_library(
    name = {name},
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

_TOOLCHAIN = """
load("@exportfuzz//tools/bazel_rules:clang.bzl", "clang_config")
load("@rules_cc//cc:defs.bzl", "cc_library", "cc_toolchain")

clang_config(name = "config", libtorch_headers = {headers}, prefix = {prefix})

filegroup(name = "nothing")

cc_toolchain(
    name = "compiler",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    toolchain_config = ":config",
)

toolchain(name = "clang", toolchain = ":compiler", toolchain_type = "@bazel_tools//tools/cpp:toolchain_type")
"""

def _required(ctx, name):
    value = ctx.os.environ.get(name)
    if not value:
        fail("%s is not set: run Bazel through tools/bazel" % name)
    return value

def _installed_impl(ctx):
    toolchain = _required(ctx, "XF_TOOLCHAIN")
    python = _required(ctx, "XF_PYTHON")
    libtorch = _required(ctx, "XF_LIBTORCH")

    # The compiler already searches the toolchain's headers and libraries. LibTorch is named by its path, so that
    # another interpreter's copy wins over the toolchain's.
    libraries = {
        "benchmark": ["-lbenchmark"],
        "cli11": [],
        "fmt": ["-lfmt"],
        "gtest": ["-lgmock_main", "-lgmock", "-lgtest"],
        "json": [],
        "libtorch": [libtorch + "/libtorch_cpu.so", libtorch + "/libc10.so", "-Wl,-rpath," + libtorch],
        "pugixml": ["-lpugixml"],
    }
    build = _TOOLCHAIN.format(headers = repr(_required(ctx, "XF_HEADERS")), prefix = repr(toolchain))
    for name, linkopts in libraries.items():
        build += _LIBRARY.format(name = repr(name), linkopts = repr(linkopts))
    ctx.symlink(toolchain + "/lib/python3.13/site-packages/plotly/package_data/plotly.min.js", "plotly.min.js")
    ctx.file("BUILD.bazel", build + 'exports_files(["plotly.min.js"])\n')
    ctx.file("paths.bzl", "TOOLCHAIN = %r\nPYTHON = %r\n" % (toolchain, python))

installed = repository_rule(
    implementation = _installed_impl,
    environ = ["XF_HEADERS", "XF_LIBTORCH", "XF_PYTHON", "XF_TOOLCHAIN"],
)
