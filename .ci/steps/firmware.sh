#!/bin/bash
# The Cortex-M4 examples under qemu, against the host's program.
. .ci/common.sh

[ -f "$work/musl/Makefile" ] || setup musl CC=musl-gcc LDFLAGS=-static
build musl mercer
sh tests/portable/firmware.sh "$work/musl/mercer" "$work/firmware"
