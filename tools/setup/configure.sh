# Points Bazel at the installed toolchain and at one LibTorch: the pinned one, or that of EXPORTFUZZ_PYTHON.
# Source this with XF_ROOT set to the checkout, then call xf_configure and xf_bazel.

source "$XF_ROOT/tools/setup/environments.sh"

xf_write_configuration() {
  local found headers name
  mapfile -t found < <("$XF_PYTHON" "$XF_SETUP/describe_libtorch.py")
  ((${#found[@]} == 3)) || return
  if [[ ${found[2]} != 1 ]]; then
    echo "$XF_PYTHON: this PyTorch uses the pre-C++11 ABI, which cannot be linked; test it with --python instead"
    return 1
  fi
  # Only LibTorch's own headers: a wheel also carries copies of fmt and others that would shadow the toolchain's.
  # Interpreters that share a LibTorch share the folder, and so can share a cache of Bazel's.
  headers=$XF_CACHE/headers-$(stat -c '%n %Y' "${found[1]}/libtorch_cpu.so" | xf_digest)
  mkdir -p "$headers" "$XF_CONFIGURATION" || return
  for name in ATen c10 caffe2 torch; do ln -sfn "${found[0]}/$name" "$headers/$name" || return; done
  ln -s "$headers" "$XF_CONFIGURATION/include" || return
  {
    echo "build '--cxxopt=-I$headers' '--linkopt=-B$XF_TOOLCHAIN/bin'"
    echo "common '--repo_env=XF_HEADERS=$headers'"
    echo "common '--repo_env=XF_TOOLCHAIN=$XF_TOOLCHAIN'"
    echo "common '--repo_env=XF_PYTHON=$XF_PYTHON'"
    echo "common '--repo_env=XF_LIBTORCH=${found[1]}'"
  } >"$XF_CONFIGURATION/bazelrc"
}

xf_configure() {
  xf_install
  XF_PYTHON=$XF_TOOLCHAIN/bin/python
  local installed=
  if [[ -n ${EXPORTFUZZ_PYTHON:-} ]]; then
    XF_PYTHON=$(command -v "$EXPORTFUZZ_PYTHON") || xf_die "EXPORTFUZZ_PYTHON: no such program: $EXPORTFUZZ_PYTHON"
    [[ $XF_PYTHON == /* ]] || XF_PYTHON=$PWD/$XF_PYTHON
    # An upgraded or rebuilt PyTorch gets a configuration, and so a build, of its own.
    installed=$("$XF_PYTHON" -c 'import importlib.util as u, os
print(os.stat(os.path.dirname(u.find_spec("torch").origin) + "/lib/libtorch_cpu.so").st_mtime)' 2>/dev/null) ||
      xf_die "EXPORTFUZZ_PYTHON: $XF_PYTHON has no PyTorch"
  fi
  XF_CONFIGURATION=$XF_CACHE/libtorch-$(cat "$XF_SETUP/configure.sh" - <<<"$XF_TOOLCHAIN $XF_BAZEL $XF_PYTHON $installed" | xf_digest)
  xf_once "$XF_CONFIGURATION" "the build against the LibTorch of $XF_PYTHON" xf_write_configuration
  XF_OUTPUT=$XF_CACHE/build-$(xf_digest <<<"$XF_ROOT $XF_CONFIGURATION")
}

# Runs the real binary, because conda-forge's wrapper splits arguments at spaces.
xf_bazel() (
  [[ $PWD/ == "$XF_ROOT"/* ]] || cd "$XF_ROOT"
  JAVA_HOME=$XF_BAZEL/lib/jvm exec "$XF_BAZEL/bin/bazel-real" --output_user_root="$XF_BAZEL/share/bazel" \
    --output_base="$XF_OUTPUT" --bazelrc="$XF_CONFIGURATION/bazelrc" "$@"
)
