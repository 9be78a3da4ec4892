#!/bin/bash
# The README's two commands, with GCC and every warning an error.
. .ci/common.sh

./configure --enable-werror
make -j"$JOBS" say=@ demo out/mercer-bench
[ -s out/profile.txt ] || fail 'make did not tune'
./mercer info --json | jq -e .tuned >/dev/null || fail 'the tuned profile is not in use'
MAKEFLAGS='say=@' tests/run
