"""Runs one script as a test."""

def _sh_test_impl(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = launcher, target_file = ctx.files.srcs[0], is_executable = True)
    runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.data)
    runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.data])
    return [DefaultInfo(executable = launcher, runfiles = runfiles), RunEnvironmentInfo(ctx.attr.env, ctx.attr.env_inherit)]

sh_test = rule(
    implementation = _sh_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "env_inherit": attr.string_list(),
        "srcs": attr.label_list(allow_files = [".sh"], mandatory = True),
    },
    test = True,
)
