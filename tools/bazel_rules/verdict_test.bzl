"""A test of the verdicts that one program or module gets."""

def verdict_test(name, src, expected, **kwargs):
    """Fails when a verdict is not the expected one, a fixed fault included.

    Args:
      name: the test's name.
      src: a .xf program or a .py module.
      expected: for each pipeline, "ok", "unsupported", "skipped" or "differs KIND".
      **kwargs: passed to sh_test.
    """

    native.sh_test(
        name = name,
        srcs = ["//corpus:expect_verdicts"],
        args = ["$(rootpath %s)" % src] + ["'%s=%s'" % row for row in expected.items()],
        data = [src],
        **kwargs
    )
