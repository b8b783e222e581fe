#!/bin/bash
# Usage: functionalize_fuzzer_test.sh FUZZER
set -eu
fuzzer=$1
known=fuzz/testdata/known
source fuzz/testing.sh

export EXPORTFUZZ_KNOWN=none
reports functionalize -seed=1 -runs=50000 "$work/corpus" || fail "it finds a difference from an empty corpus"
reports functionalize "$work"/crash-* || fail "its artifact shows the difference again"
[ "$(head -qn 1 "$work"/crash-* "$work"/corpus/* | sort -u)" = "xf 1" ] || fail "artifacts and inputs are programs"
passes -runs=0 "$work/corpus" || fail "the corpus holds only programs that pass"
reports functionalize $known/unfold/program.xf || fail "it reports a fault that is not known"

export EXPORTFUZZ_KNOWN=$work/corpus:$known
passes $known/unfold/program.xf || fail "it passes over a known fault"

export EXPORTFUZZ_KNOWN=$work/missing
! passes -runs=0 && grep -q 'no such folder' "$work/log" || fail "it names a missing folder"

unset EXPORTFUZZ_KNOWN
passes $known/unfold/program.xf || fail "it passes over the built-in known faults"
