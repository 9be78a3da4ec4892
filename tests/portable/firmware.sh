#!/bin/sh
# Builds the Cortex-M4 examples, runs them under qemu, and holds them to the limits in the manual.
# Usage: firmware.sh MERCER FOLDER, with the host's program and a folder to build in.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/tests/portable/common.sh"

mercer=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
examples=$root/docs/examples/firmware
target='-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os'
mkdir -p "$2"
cd "$2"

# library NAME [CONFIGURE OPTION]
library() (
    mkdir -p "$1"
    cd "$1"
    shift
    "$root/configure" --host=arm-none-eabi --disable-f64 --enable-werror "$@" \
        CFLAGS="$target -Wdouble-promotion" >/dev/null
    make -s -j"${JOBS:-2}" say=@ lib
)

# c_images NAME IMAGE...: plain PGM files as the arrays that flash.h declares.
c_images() {
    name=$1
    shift
    echo "const size_t ${name}_count = $#;"
    echo "const uint8_t ${name}_images[][sizeof *${name}_images] = {"
    for image; do sed -e '1s/.*/{/' -e '1!s/$/,/' -e '$s/$/},/' "$image"; done
    echo '};'
}

# build PROGRAM LIBRARY: links an example with the data, and checks what it must never contain.
build() {
    # shellcheck disable=SC2086
    arm-none-eabi-gcc $target -std=c11 -Wall -Wextra -Wconversion -Werror -fdata-sections \
        -I"$2/out/include" -I"$examples" "$examples/$1.c" "$examples/board.c" images.c people.c \
        "$2/out/libmercer.a" -lm --specs=nano.specs -nostartfiles -T "$examples/board.ld" \
        -Wl,--gc-sections,-Map="$1.map" -o "$1.elf"
    arm-none-eabi-nm "$1.elf" >symbols
    ! grep -E 'malloc|sbrk' symbols || fail "$1 links a heap"
    ! grep -E '__aeabi_(d[a-z0-9]+|[a-z]+2d)$' symbols || fail "$1 links double arithmetic"
}

boot() {
    timeout 120 qemu-system-arm -M mps2-an386 -semihosting -nic none -display none \
        -kernel "$1.elf" >output 2>&1
}

run() {
    build "$@"
    boot "$1" || fail "$1: $(cat output)"
    grep 'known$' output >answers
}

reported() { sed -n "s/^$1 //p" output; }

# linked PROGRAM SECTION: the bytes that the linker kept of Mercer's .text or .rodata.
linked() {
    sizes=$(sed '1,/^Linker script and memory map/d' "$1.map" | awk -v kind=" $2" '
        /^ \./ { wanted = index($0, kind) == 1 }
        wanted && /libmercer\.a\(/ { printf "%s + ", $(NF - 1) }')
    [ -n "$sizes" ] || fail "$1.map shows no $2 of Mercer's"
    echo $((${sizes}0))
}

at_most() { [ "$2" -le "$3" ] || fail "$1 takes $2 bytes, and the limit is $3"; }

show() {
    printf '%-28s %7s %10s %7s %10s %6s\n' "$2" "$(linked "$1" .text)" "$(linked "$1" .rodata)" \
        "${3:-$(reported model)}" "$(reported workspace)" "$(reported stack)"
}

# export_model FOLDER [FIT OPTION]...: writes people.c, and the same bytes as people.bin.
export_model() {
    rm -f people.model
    {
        "$mercer" fit "$@" -o people.model && "$mercer" export people.model -o people.c &&
            "$mercer" export people.model --binary -o people.bin
    } >log 2>&1 || fail "$(cat log)"
}

library whole
library predicting --disable-training
library smallest --disable-filters

make_images gallery 1 40 1 10
make_images training 1 8 1 5
make_images few 1 6 1 3
make_images fewer 1 3 1 2
make_images probes 1 8 11 11
make_images strangers 41 44 1 1
make_images frames 9 9 1 1 -v zoom=2 -v margin=4
make_images other-frames 1 2 1 1 -v zoom=2 -v margin=4
{
    echo '#include "flash.h"'
    c_images training training/*
    echo "const char *const training_labels[] = {$(true_labels training/* | sed 's/.*/"&",/')};"
    c_images probe probes/* strangers/*
    c_images frame frames/* other-frames/*
} >images.c

# predict LIBRARY METHOD [FIT OPTION]...: the device answers as the host does with the same export.
predict() {
    library=$1
    shift
    export_model gallery --method "$@"
    run predict "$library"
    show predict "$library: $*" "$(wc -c <people.bin)"
    "$mercer" predict people.bin probes/* strangers/* --json | verdicts | diff - answers ||
        fail "the device and the host disagree on $*"
    at_most 'the workspace' "$(reported workspace)" \
        "$(sed -n 's/.*_workspace = \([0-9]*\).*/\1/p' people.c)"
}

echo 'Bytes                           code  constants   model  workspace  stack'
for method in pca kpca 'kpca --kernel poly' b2d-kpca-1 b2d-kpca-2; do
    # shellcheck disable=SC2086
    predict smallest $method
    at_most "Mercer's code" "$(linked predict .text)" 24576
    at_most 'the stack' "$(reported stack)" 2048
    [ "$method" != kpca ] || at_most 'the workspace' "$(reported workspace)" 8192
done
predict whole kpca
predict predicting auto

build predict smallest
{ ! boot predict && grep -q 'image filters' output; } || fail 'a model that needs filters was accepted'
rm -f wide.model
"$mercer" fit few --method pca --precision f64 -o wide.model >log 2>&1
{
    echo '#include <stddef.h>'
    echo "_Alignas(8) const unsigned char people_model[] = {$(od -An -v -tu1 wide.model |
        sed 's/[0-9][0-9]*/&,/g')};"
    echo 'const size_t people_model_size = sizeof people_model;'
} >people.c
build predict smallest
{ ! boot predict && grep -q 'needs f64' output; } || fail 'a model that needs f64 was accepted'

# The linker script gives every example 64 KB of RAM.
run train whole
show train 'whole: train kpca'
rm -f trained.model
"$mercer" fit training --method kpca --precision f32 -o trained.model >log 2>&1
"$mercer" predict trained.model probes/* strangers/* --json | verdicts | diff - answers ||
    fail 'training on the device and on the host give different answers'

for set in few:kpca fewer:auto; do
    method=${set#*:}
    export_model "${set%:*}" --method "$method"
    run enrol whole
    show enrol "whole: enrol $method"
    printf '%s known\n' newcomer p01 p02 | diff - answers || fail "enrolling in $method went wrong"
done
