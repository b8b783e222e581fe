"""Bazel's own test tools load this, for a script that gathers coverage."""

def sh_binary(name, srcs):
    native.filegroup(name = name, srcs = srcs)
