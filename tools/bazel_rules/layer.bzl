"""One folder of src/ as one library."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def layer(name, exclude = [], **kwargs):
    """A library of the package's C++ files, visible only to the layers above it.

    Args:
      name: the folder's name.
      exclude: files that belong to other targets.
      **kwargs: passed to cc_library.
    """
    cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = exclude),
        hdrs = native.glob(["*.h"], exclude = exclude),
        visibility = ["//src:above_" + name],
        **kwargs
    )
