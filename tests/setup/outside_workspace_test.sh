#!/usr/bin/env bash
# Uses verdict_tests from a workspace outside the checkout, with an installed command, as docs/gates.md says.
# Its arguments are `workspace` or `bzlmod`, and a release of Bazel if that is not the project's own.
set -euo pipefail
command=$(readlink -f src/cli/exportfuzz)
XF_ROOT=$(readlink -f "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..")
source "$XF_ROOT/tools/setup/environments.sh"
xf_install
if [[ -n ${2:-} ]]; then
  xf_find_micromamba
  XF_BAZEL=$XF_CACHE/bazel-$(xf_digest <<<"bazel=$2")
  xf_once "$XF_BAZEL" "Bazel $2" xf_mamba create "$XF_BAZEL" "bazel=$2"
fi

mkdir -p "$TEST_TMPDIR/bin" "$TEST_TMPDIR/workspace/models/deep"
ln -s "$command" "$TEST_TMPDIR/bin/exportfuzz"
cd "$TEST_TMPDIR/workspace"
# The test reaches no registry. The repositories that Bazel itself depends on are local copies, or empty where unused.
embedded=$(echo "$XF_BAZEL"/share/bazel/install/*/)
cp -R "$embedded/platforms" "$XF_ROOT"/tools/bazel_rules/forwarding/rules_shell "$TEST_TMPDIR"
if [[ $1 == workspace ]]; then
  cat >WORKSPACE <<END
# __SKIP_WORKSPACE_SUFFIX__
local_repository(name = "exportfuzz", path = "$XF_ROOT")
local_repository(name = "platforms", path = "$TEST_TMPDIR/platforms")
local_repository(name = "rules_shell", path = "$TEST_TMPDIR/rules_shell")
load("@platforms//host:extension.bzl", "host_platform_repo")
host_platform_repo(name = "host_platform")
END
  flags=(--noenable_bzlmod --enable_workspace --host_platform=@platforms//host)
else
  printf "bazel_dep(name = 'exportfuzz')\nlocal_path_override(module_name = 'exportfuzz', path = '%s')\n" "$XF_ROOT" >MODULE.bazel
  flags=(--lockfile_mode=off "--registry=file://$TEST_TMPDIR/bin")
  for module in $(sed -n '/repo_name = None/d; s/^bazel_dep(name = "\([^"]*\)".*/\1/p' "$embedded/embedded_tools/MODULE.bazel"); do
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

outside_bazel() {
  env -u TEST_TMPDIR -u TEST_SRCDIR JAVA_HOME="$XF_BAZEL/lib/jvm" "$XF_BAZEL/bin/bazel-real" --batch --nohome_rc \
    --output_user_root="$XF_BAZEL/share/bazel" --output_base="$TEST_TMPDIR/output" \
    test "${flags[@]}" --incompatible_autoload_externally= --sandbox_add_mount_pair=/tmp --local_test_jobs=1 --test_output=errors "$@" 2>&1 |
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
