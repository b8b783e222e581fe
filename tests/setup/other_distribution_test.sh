#!/usr/bin/env bash
# Sets up and builds where Debian's package tools, and any compiler, linker or header of the host, are hidden.
set -euo pipefail
XF_ROOT=$(readlink -f "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..")
[[ ${1:-} == inside ]] || exec unshare --map-root-user --mount "$0" inside
source "$XF_ROOT/tools/setup/environments.sh"

mount -t tmpfs tmpfs /usr/include
for tool in /usr/bin/{apt*,dpkg*,ar,as,cc,c++,cpp,gcc,g++,gcov,ld,ld.{bfd,gold,lld},nm,objcopy,objdump,ranlib,strip}; do
  [[ ! -f $tool ]] || mount --bind /dev/null "$tool"
done

# What conda-forge installs is the same on every distribution, so it is not fetched again.
export EXPORTFUZZ_CACHE=$TEST_TMPDIR/cache
mkdir "$EXPORTFUZZ_CACHE"
ln -s "$XF_TOOLCHAIN" "$XF_BAZEL" "$EXPORTFUZZ_CACHE"
bazel() { env -u TEST_TMPDIR -u TEST_SRCDIR "$XF_ROOT/tools/bazel" --batch --nohome_rc "$@"; }
bazel build --nobuild --experimental_convenience_symlinks=ignore //...
bazel test --experimental_convenience_symlinks=ignore //tests/base:base_test
