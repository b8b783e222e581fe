#!/usr/bin/env bash
# Uses verdict_tests from a workspace outside the checkout, with an installed command, as docs/regression-tests.md says.
# Its argument is `workspace` or `bzlmod`.
set -euo pipefail
command=$(readlink -f src/cli/exportfuzz)
XF_ROOT=$(readlink -f "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..")
source "$XF_ROOT/tools/setup/configure.sh"
xf_configure

mkdir -p "$TEST_TMPDIR/bin" "$TEST_TMPDIR/workspace/models/deep"
ln -s "$command" "$TEST_TMPDIR/bin/exportfuzz"
cd "$TEST_TMPDIR/workspace"
if [[ $1 == workspace ]]; then
  echo "local_repository(name = 'exportfuzz', path = '$XF_ROOT')" >WORKSPACE
  flags=(--noenable_bzlmod)
else
  printf "bazel_dep(name = 'exportfuzz')\nlocal_path_override(module_name = 'exportfuzz', path = '%s')\n" "$XF_ROOT" >MODULE.bazel
  # The test reaches no registry. The modules that Bazel itself depends on are local copies, or empty where unused.
  flags=(--enable_bzlmod --noenable_workspace --lockfile_mode=off "--registry=file://$TEST_TMPDIR/bin")
  cp -R "$XF_BAZEL"/share/bazel/install/*/platforms "$XF_ROOT"/tools/bazel_rules/forwarding/rules_* "$TEST_TMPDIR"
  for module in apple_support buildozer platforms protobuf rules_{cc,java,license,proto,python} zlib; do
    mkdir -p "$TEST_TMPDIR/$module"
    echo "module(name = '$module')" >"$TEST_TMPDIR/$module/MODULE.bazel"
    flags+=("--override_module=$module=$TEST_TMPDIR/$module")
  done
  echo "use_repo(use_extension('//host:extension.bzl', 'host_platform'), 'host_platform')" >>"$TEST_TMPDIR/platforms/MODULE.bazel"
fi
cat >models/BUILD.bazel <<'END'
load("@exportfuzz//tools/bazel_rules:verdict_test.bzl", "verdict_tests")

verdict_tests(
    name = "exports",
    srcs = glob(["**/*.xf", "**/*.py"], exclude = ["layers.py"]),
    data = ["layers.py"],
)
END
echo 'def double(x): return x * 2' >models/layers.py
cat >models/model.py <<'END'
import torch
from layers import double

class M(torch.nn.Module):
    def forward(self, x):
        return double(x)

def inputs():
    return (torch.ones(2),)

# exportfuzz: expect ok on export
END
program() { printf 'xf 1\ninput x float32 [2] data=[1, 2]\nv = neg(x)\nreturn v\n# exportfuzz: expect %s on functionalize\n' "$1"; }
program ok >"models/deep/it's right.xf"
program 'differs value' >models/fixed.xf

# The configuration only points Bazel at local copies of its own rules and at a compiler. Nothing is compiled.
outside_bazel() {
  env -u TEST_TMPDIR -u TEST_SRCDIR JAVA_HOME="$XF_BAZEL/lib/jvm" "$XF_BAZEL/bin/bazel-real" --batch --nohome_rc \
    --output_user_root="$XF_BAZEL/share/bazel" --output_base="$TEST_TMPDIR/output" --bazelrc="$XF_CONFIGURATION/bazelrc" \
    test "${flags[@]}" --sandbox_add_mount_pair=/tmp --local_test_jobs=1 --test_output=errors "$@" 2>&1 |
    tee "$TEST_TMPDIR/log" || true
}
expect() { grep -Eq "$1" "$TEST_TMPDIR/log" || { echo "missing: $1" && exit 1; }; }

PATH=$TEST_TMPDIR/bin:$PATH outside_bazel //models:exports
expect "exports/model.py +PASSED"
expect "exports/deep/it's right.xf +PASSED"
expect "exports/fixed.xf +FAILED"
expect "CHANGED from differs value to ok"

EXPORTFUZZ=$command outside_bazel //models:exports/fixed.xf --test_arg=--pipelines=relaxx
expect "unknown pipeline 'relaxx'"

EXPORTFUZZ=/nowhere/exportfuzz outside_bazel //models:exports/model.py
expect "/nowhere/exportfuzz: no such command"
