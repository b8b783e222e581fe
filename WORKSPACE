# Bazel's own suffix would download the rules for Java, Python and Protobuf, and the next line leaves it out.
# __SKIP_WORKSPACE_SUFFIX__
workspace(name = "exportfuzz")

load("@bazel_tools//tools/build_defs/repo:local.bzl", "local_repository")
load("//tools/bazel_rules:installed.bzl", "installed")

local_repository(
    name = "platforms",
    path = __embedded_dir__ + "/platforms",
)

load("@platforms//host:extension.bzl", "host_platform_repo")

host_platform_repo(name = "host_platform")

local_repository(
    name = "rules_cc",
    path = "tools/bazel_rules/forwarding/rules_cc",
)

local_repository(
    name = "rules_shell",
    path = "tools/bazel_rules/forwarding/rules_shell",
)

installed(name = "installed")

register_toolchains("@installed//:clang")
