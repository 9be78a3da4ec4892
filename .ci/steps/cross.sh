#!/bin/bash
# The kernel checks on each architecture and kind of CPU, then models exchanged between them.
. .ci/common.sh

build_static x86 --host=x86_64-linux-gnu
build_static aarch64 --host=aarch64-linux-gnu
build_static arm --host=arm-linux-gnueabihf
build_static musl CC=musl-gcc

# picks EMULATOR BUILD VARIANT: the program chooses that kernel set there.
picks() {
    $1 "$work/$2/mercer" info --json | jq -e --arg name "$3" '.variant == $name' >/dev/null ||
        fail "under $1 the kernel set is not $3"
}

# check EMULATOR BUILD VARIANT: the kernel checks pass too.
check() {
    echo "-- $2 under $1"
    picks "$@"
    $1 "$work/$2/out/mercer-checks"
}

check 'qemu-aarch64 -cpu neoverse-n1' aarch64 neon-dot
check 'qemu-aarch64 -cpu cortex-a53' aarch64 neon
check 'qemu-arm -cpu cortex-a15' arm neon
check 'qemu-x86_64 -cpu Nehalem' x86 generic
echo '-- musl'
"$work/musl/out/mercer-checks"

# qemu 7.2 faults on the masked-off lanes of an AVX2 load, so those kernels are checked natively.
picks 'qemu-x86_64 -cpu max' x86 avx2
picks 'qemu-x86_64 -cpu max,-xsave' x86 generic

sh tests/portable/models.sh "$work/musl/mercer" "qemu-x86_64 -cpu Nehalem $work/x86/mercer" \
    "qemu-aarch64 -cpu neoverse-n1 $work/aarch64/mercer" "qemu-arm -cpu cortex-a15 $work/arm/mercer"
