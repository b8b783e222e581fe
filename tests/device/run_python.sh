#!/bin/sh
# Runs a script in the interpreter whose LibTorch the build used. One thread, because the tests fork.
OMP_NUM_THREADS=1 TORCHINDUCTOR_CACHE_DIR="$TEST_TMPDIR" exec "$XF_PYTHON" "$@"
