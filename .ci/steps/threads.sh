#!/bin/bash
# The thread pool, and many threads sharing a model, under ThreadSanitizer.
. .ci/common.sh

setup tsan CC=clang --disable-shared --disable-avx512 \
    CFLAGS='-O1 -gline-tables-only -fsanitize=thread'
build tsan mercer tests/platform.test
cd "$work/tsan"
sanitized tests/platform.test --filter 'threads/*'
make_images images 1 20 1 6
sanitized ./mercer eval images --method kpca,u2d-kpca,auto --threads 4 >/dev/null
