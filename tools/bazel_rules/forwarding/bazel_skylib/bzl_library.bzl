"""Bazel's own Java rules load this, to list their files for tools that write documentation."""

def bzl_library(name, srcs = [], deps = [], **kwargs):
    native.filegroup(name = name, srcs = srcs + deps, **kwargs)
