# Installs the toolchain and Bazel into the user's cache folder.
# Source this with XF_ROOT set to the checkout, then call xf_install.

XF_CACHE=${EXPORTFUZZ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/exportfuzz}
[[ $XF_CACHE == /* ]] || XF_CACHE=$PWD/$XF_CACHE
XF_SETUP=$XF_ROOT/tools/setup

xf_say() { printf 'exportfuzz: %s\n' "$*" >&2; }
xf_die() {
  xf_say "$*"
  exit 3
}
xf_digest() { sha256sum | cut -c1-10; }
xf_listed() { grep -hv '^#' "$@"; }

# Folders are named after what they hold, so a changed pin gets a new one and other checkouts keep theirs.
XF_TOOLCHAIN=$XF_CACHE/toolchain-$(xf_listed "$XF_SETUP/toolchain.txt" "$XF_SETUP/wheels.txt" | xf_digest)
XF_BAZEL=$XF_CACHE/bazel-$(xf_listed "$XF_SETUP/bazel.txt" | xf_digest)

# xf_once DIR WHAT COMMAND...: fills DIR by running COMMAND, unless that has been done.
# The marker is written last, so an interrupted attempt starts over; the lock makes a second caller wait.
xf_once() {
  local dir=$1 what=$2 lock started=$SECONDS
  shift 2
  [[ -e $dir/.ready ]] && return
  mkdir -p "$XF_CACHE" || xf_die "cannot create $XF_CACHE; set EXPORTFUZZ_CACHE to a folder you can write"
  exec {lock}>"$dir.lock"
  if ! flock -n "$lock"; then
    xf_say "waiting for another set-up of $what"
    flock "$lock"
  fi
  if [[ ! -e $dir/.ready ]]; then
    xf_say "setting up $what in $dir"
    rm -rf "$dir"
    if ! "$@" >"$dir.log" 2>&1 </dev/null; then
      tail -n 20 "$dir.log" >&2
      xf_die "could not set up $what; the whole log is $dir.log"
    fi
    touch "$dir/.ready"
    xf_say "  done in $((SECONDS - started)) s"
  fi
  exec {lock}>&-
}

xf_fetch_micromamba() {
  local scratch=$XF_CACHE/micromamba-bootstrap
  rm -rf "$scratch"
  python3 -m pip install --quiet --target "$scratch/site" 'py-rattler==0.30.*' &&
    PYTHONPATH=$scratch/site python3 "$XF_SETUP/fetch_micromamba.py" "$XF_CACHE/micromamba" "$scratch" &&
    rm -rf "$scratch"
}

xf_find_micromamba() {
  XF_MICROMAMBA=$(command -v micromamba) && return
  xf_once "$XF_CACHE/micromamba" micromamba xf_fetch_micromamba
  XF_MICROMAMBA=$XF_CACHE/micromamba/bin/micromamba
}

# xf_mamba create|install PREFIX PACKAGE...
xf_mamba() {
  "$XF_MICROMAMBA" "$1" --yes --root-prefix "$XF_CACHE/mamba" --prefix "$2" --override-channels --channel conda-forge "${@:3}"
}

# xf_create_bazel PREFIX LIST
xf_create_bazel() {
  local packages
  mapfile -t packages < <(xf_listed "$2")
  xf_mamba create "$1" "${packages[@]:1}" || return
  # Only a list of addresses gets past the solver.
  "$XF_MICROMAMBA" search --root-prefix "$XF_CACHE/mamba" --override-channels --channel conda-forge "${packages[0]}" |
    awk 'BEGIN { print "@EXPLICIT" } $1 == "URL" { url = $2 } $1 == "SHA256" { print url "#" $2 }' >"$1/bazel.txt"
  xf_mamba install "$1" --file "$1/bazel.txt" && [[ -x $1/bin/bazel-real ]]
}

xf_create_toolchain() {
  local packages
  mapfile -t packages < <(xf_listed "$XF_SETUP/toolchain.txt")
  xf_mamba create "$XF_TOOLCHAIN" "${packages[@]}" &&
    "$XF_TOOLCHAIN/bin/python" -I -m pip install --requirement "$XF_SETUP/wheels.txt"
}

xf_install() {
  [[ $(uname -s) == Linux ]] || xf_die "only Linux is supported"
  if [[ ! -e $XF_TOOLCHAIN/.ready || ! -e $XF_BAZEL/.ready ]]; then
    xf_find_micromamba
    xf_once "$XF_TOOLCHAIN" "PyTorch, TVM and clang (about 4 GB)" xf_create_toolchain
    xf_once "$XF_BAZEL" Bazel xf_create_bazel "$XF_BAZEL" "$XF_SETUP/bazel.txt"
  fi
}
