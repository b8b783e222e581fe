# For the tests of the fuzzer that $fuzzer names.
work=$TEST_TMPDIR
mkdir "$work/corpus"

fail() {
  tail -n 40 "$work/log"
  echo "FAILED: $1"
  exit 1
}
passes() { "$fuzzer" -artifact_prefix="$work/" "$@" >"$work/log" 2>&1; }
# reports PIPELINE ARGUMENTS...
reports() { ! passes "${@:2}" && grep -q "^$1 differs" "$work/log"; }
