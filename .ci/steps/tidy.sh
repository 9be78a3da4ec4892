#!/bin/bash
# clang-tidy on all C, with the flags that each file is built with.
. .ci/common.sh

if [ "$(uname -m)" = x86_64 ]; then
    other=aarch64-linux-gnu other_files=(simd/neon/*.c)
else
    other=x86_64-linux-gnu other_files=(simd/avx*/*.c)
fi
setup tidy CC=clang
setup tidy-other --host=$other CC="clang --target=$other" CPPFLAGS=--target=$other

# clang-tidy counts the warnings that it hides in system headers.
{
    build tidy -k tidy
    build tidy-other -k "${other_files[@]/#/tidy/}"
    build tidy tidy/src/gram/rows.c
    clang-tidy --quiet docs/examples/firmware/*.c -- --target=thumbv7em-none-eabihf -ffreestanding \
        -std=c11 -DMERCER_NO_F64 -Isrc
} 2>&1 | sed '/ warnings* generated\.$/d'
