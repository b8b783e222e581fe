# Keeps the environment of the last good night, for later nights to be compared with.
# Source this after environments.sh. STATE is the folder that tools/nightly carries from night to night.
#
# STATE/baseline/python names the interpreter. STATE/baseline/requirements.txt lists its packages if the script installed
# them, since a CI system carries STATE and not the cache.

xf_baseline_home() { echo "$XF_CACHE/baseline-$(readlink -f "$1" | xf_digest)"; }

# xf_baseline STATE PYTHON: prints the baseline's interpreter, unless there is none or it is PYTHON itself.
xf_baseline() {
  local kept=''
  [[ ! -e $1/baseline/python ]] || kept=$(<"$1/baseline/python")
  [[ ! -x $kept || $kept == "$(xf_absolute "$2")" ]] || echo "$kept"
}

# Links are kept as they are, because a virtual environment is found through its own.
xf_absolute() { realpath --no-symlinks "$(command -v "$1" || echo "$1")"; }

xf_baseline_is_lost() { [[ -e $1/baseline/requirements.txt && ! -x $(<"$1/baseline/python") ]]; }

xf_name_baseline() {
  mkdir -p "$1/baseline" && echo "$2" >"$1/baseline/.python" && mv "$1/baseline/.python" "$1/baseline/python"
}

# xf_replace_baseline STATE COMMAND...: COMMAND fills the folder that is its last argument. The old baseline stays
# until the new one is whole.
xf_replace_baseline() {
  local state=$1 home fresh old
  shift
  home=$(xf_baseline_home "$state")
  mkdir -p "$home" && fresh=$(mktemp -d "$home/XXXXXX") || return
  "$@" "$fresh" && xf_name_baseline "$state" "$fresh/bin/python" || { rm -rf "$fresh" && return 1; }
  for old in "$home"/*; do [[ $old == "$fresh" ]] || rm -rf "$old"; done
}

xf_install_listed() {
  "$XF_TOOLCHAIN/bin/python" -m venv "$2" && "$2/bin/python" -m pip install --quiet --no-cache-dir --requirement "$1"
}

xf_restore_baseline() { xf_replace_baseline "$1" xf_install_listed "$1/baseline/requirements.txt"; }

# Prints the folder of the interpreter's virtual environment, if a copy of that would keep its PyTorch and TVM as they
# are. One that runs them from a source tree would not.
xf_copyable_environment() {
  "$1" - <<'END'
import importlib.util, sys

found = filter(None, map(importlib.util.find_spec, ("torch", "tvm")))
if sys.prefix != sys.base_prefix and all(spec.origin.startswith((sys.prefix, sys.base_prefix)) for spec in found):
    print(sys.prefix)
END
}

# xf_keep_baseline STATE PYTHON INSTALLED: INSTALLED is not empty if the script installed that environment itself.
xf_keep_baseline() {
  local environment copy=--reflink=auto
  # pip replaces files and never edits them, so links to those of the script's own environment stay as they are.
  [[ -z $3 ]] || copy=--link
  environment=$(xf_copyable_environment "$2") || return
  if [[ -n $environment ]]; then
    xf_replace_baseline "$1" cp -a "$copy" "$environment/." || return
  else
    xf_name_baseline "$1" "$(xf_absolute "$2")" || return
  fi
  rm -f "$1/baseline/requirements.txt"
  [[ -z $3 ]] || "$2" -m pip freeze >"$1/baseline/requirements.txt"
}
