"""Describes the installed clang to Bazel. Its flags are in .bazelrc."""

def _clang_config_impl(ctx):
    tools = {"ar": "ar", "cpp": "clang-cpp", "gcc": "clang", "ld": "ld.lld", "nm": "nm", "objdump": "objdump", "strip": "strip"}

    # buildifier: disable=native-cc-common
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "clang",
        compiler = "clang",
        target_cpu = "k8",
        target_libc = "glibc",
        target_system_name = "local",
        cxx_builtin_include_directories = [ctx.attr.prefix, ctx.attr.libtorch_headers],
        tool_paths = [struct(type_name = "tool_path", name = name, path = ctx.attr.prefix + "/bin/" + program) for name, program in tools.items()],
    )

clang_config = rule(
    implementation = _clang_config_impl,
    attrs = {
        "libtorch_headers": attr.string(doc = "This counts as the compiler's own folder, so Bazel does not stage its 9,000 headers."),
        "prefix": attr.string(doc = "The toolchain's environment."),
    },
)
