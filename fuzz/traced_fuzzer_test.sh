#!/bin/bash
# Usage: traced_fuzzer_test.sh FUZZER PYTHON
set -eu
fuzzer=$1
source fuzz/testing.sh
export EXPORTFUZZ_CACHE=$work/cache

passes --pipelines=export -seed=1 -runs=25 "$work/corpus" || fail "it passes over the known faults"
[ "$(ls "$work/corpus" | wc -l)" -ge 5 ] || fail "programs that reach new lines join the corpus"

export XF_PLANT=copy_drops_cast XF_PLANT_PYTHON=$2
witness=tests/planted/witnesses/copy_drops_cast.xf
EXPORTFUZZ_KNOWN=none reports relax --pipelines=relax --python=tests/planted/python $witness ||
  fail "it reports a difference"

! passes --pipelines=relx -runs=0 && grep -q "did you mean 'relax'" "$work/log" || fail "it names a wrong pipeline"
