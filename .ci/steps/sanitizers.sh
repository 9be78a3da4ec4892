#!/bin/bash
# Every test, built by Clang, under AddressSanitizer and UndefinedBehaviorSanitizer.
. .ci/common.sh

setup asan CC=clang --disable-shared \
    CFLAGS='-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all'
# The real images add time here, and no code that the other tests miss.
unset MERCER_DATA
sanitized build asan check out/mercer-tune out/mercer-bench
