#!/bin/bash
# The thread pool, and many threads sharing a model, under ThreadSanitizer.
. .ci/common.sh

setup tsan CC=clang --disable-shared --disable-avx512 \
    CFLAGS='-O1 -gline-tables-only -fsanitize=thread'
build tsan mercer out/mercer-threads
cd "$work/tsan"
make_images images 1 10 1 5
sanitized out/mercer-threads images
sanitized ./mercer eval images --method kpca,u2d-kpca,auto --threads 4 >/dev/null
