#!/bin/bash
# The single-file build, each switch of configure, and the ways to give a profile.
. .ci/common.sh

strict=(-Wall -Wextra -Wconversion -Werror)
expected='eigenvalues 3.0000 2.3333'

setup single
build single amalgamation >/dev/null
cd "$work/single/out/amalgamation"
# In the compiler's default dialect, as another project would build it.
cc "${strict[@]}" -O1 -march=native -I. mercer.c "$root/docs/examples/gram.c" -o gram -lm -pthread
[ "$(./gram)" = "$expected" ] || fail 'the single-file build gives a wrong answer'
for compiler in \
    'clang -std=c11' \
    'x86_64-linux-gnu-gcc -march=sapphirerapids' \
    'x86_64-linux-gnu-gcc -march=haswell -DMERCER_NO_F64' \
    'aarch64-linux-gnu-gcc -march=armv8.2-a+dotprod -DMERCER_NO_THREADS' \
    'arm-linux-gnueabihf-gcc -mfpu=neon -DMERCER_NO_IO' \
    'arm-none-eabi-gcc -mcpu=cortex-m4 -DMERCER_NO_F64' \
    'arm-none-eabi-gcc -mcpu=cortex-m4 -DMERCER_NO_F64 -DMERCER_NO_FILTERS'; do
    $compiler "${strict[@]}" -fsyntax-only mercer.c
done

# without SWITCH SYMBOLS: the library builds with it, works, and needs none of the symbols.
without() {
    setup "no-$1" "--disable-$1" --disable-{shared,avx2,avx512,neon} CFLAGS=-O0
    build "no-$1" out/example-gram
    # The example brings no workspace, so it needs the heap. The firmware runs without one.
    [ "$1" = heap ] || [ "$("$work/no-$1/out/example-gram")" = "$expected" ] ||
        fail "--disable-$1 gives a wrong answer"
    ! nm -u "$work/no-$1/out/libmercer.a" | grep -E " ($2)" || fail "--disable-$1 still needs these"
}
without threads pthread_
without io 'mercer_image_read|mmap|opendir|scandir|rename'
without heap 'pthread_|[a-z_]*alloc$|free$|f?open|[a-z]*printf|sysconf|qsort|getenv'

# The linker would name any function that prediction needs and these leave out.
for switch in training filters; do
    setup "no-$switch" "--disable-$switch" --disable-avx512 CFLAGS=-O0 LDFLAGS=-Wl,-z,defs
    build "no-$switch" lib
done

cd "$work/no-threads"
build no-threads mercer
./mercer info --json |
    jq -r '"mercer-profile 1", "cpu = " + .cpu, "variant = generic", "f32.depth = 128"' >valid.txt
printf '"\\\n\377 */ u8 = -1' >garbled.txt
for profile in valid:true garbled:false; do
    "$root/configure" --with-profile="${profile%:*}.txt" --disable-{threads,shared,avx2,avx512,neon} \
        CFLAGS=-O0 >/dev/null
    build no-threads -o Makefile mercer
    [ "$(./mercer info --json | jq .tuned)" = "${profile#*:}" ] || fail "with the $profile profile"
done
