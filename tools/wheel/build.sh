#!/usr/bin/env bash
# build.sh OUT: builds exportfuzz, and fills the folder OUT with the package that a wheel installs.
set -euo pipefail
XF_ROOT=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")
source "$XF_ROOT/tools/setup/configure.sh"
xf_configure

# pip builds a git URL in a clone that it then deletes, which would leave a server and a build behind for nobody.
[[ -d $XF_OUTPUT ]] || trap 'xf_bazel clean --expunge >&2 </dev/null' EXIT

xf_say "building against the LibTorch of $XF_PYTHON (the first build takes a few minutes)"
xf_bazel build --show_result=0 --experimental_convenience_symlinks=ignore //src/cli:exportfuzz >&2 </dev/null ||
  xf_die "the build failed"
binary=$(xf_bazel info bazel-bin 2>/dev/null </dev/null)/src/cli/exportfuzz
PATH=$XF_TOOLCHAIN/bin:$PATH "$XF_PYTHON" -B "$XF_ROOT/tools/wheel/contents.py" "$binary" "$binary.runfiles" \
  "$XF_TOOLCHAIN" "$1"
