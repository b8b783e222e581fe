workspace(name = "exportfuzz")

load("//tools/bazel_rules:installed.bzl", "installed")

installed(name = "installed")
