#!/bin/bash
# The kernel checks on each architecture and kind of CPU, then models exchanged between them.
. .ci/common.sh

build_static x86 --host=x86_64-linux-gnu
build_static aarch64 --host=aarch64-linux-gnu
build_static arm --host=arm-linux-gnueabihf
build_static musl CC=musl-gcc

# on EMULATOR BUILD VARIANT: the checks pass there, and the program picks that kernel set.
on() {
    echo "-- $2${1:+ under $1}"
    $1 "$work/$2/out/mercer-checks"
    [ -z "$3" ] || $1 "$work/$2/mercer" info --json | jq -e --arg v "$3" '.variant == $v' >/dev/null ||
        fail "the kernel set is not $3"
    programs+=("$1 $work/$2/mercer")
}

programs=()
on '' musl ''
on 'qemu-x86_64 -cpu Nehalem' x86 generic
on 'qemu-x86_64 -cpu max' x86 avx2
on 'qemu-aarch64 -cpu cortex-a53' aarch64 neon
on 'qemu-aarch64 -cpu neoverse-n1' aarch64 neon-dot
on 'qemu-arm -cpu cortex-a15' arm neon
sh tests/portable/models.sh "${programs[@]}"
