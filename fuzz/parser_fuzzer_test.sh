#!/bin/bash
# Usage: parser_fuzzer_test.sh FUZZER
set -eu
mkdir "$TEST_TMPDIR/corpus"
"$1" -seed=1 -runs=20000 -dict=fuzz/xf.dict -artifact_prefix="$TEST_TMPDIR/" "$TEST_TMPDIR/corpus" fuzz/parser_seeds
# New inputs are kept only if the parser is instrumented.
[ "$(find "$TEST_TMPDIR/corpus" -type f | wc -l)" -gt 50 ]
