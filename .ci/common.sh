# shellcheck shell=bash
# Shared by the steps, which start at the top of the source tree.
set -euo pipefail

root=$PWD
work=${CI_BUILD:-$root/build-ci}
export JOBS=${JOBS:-$(nproc)}
export PATH=$PATH:$work/tools/bin
mkdir -p "$work"
. tests/portable/common.sh

# setup NAME [CONFIGURE OPTION]...: a strict, untuned build folder.
setup() {
    mkdir -p "$work/$1"
    (cd "$work/$1" && "$root/configure" --disable-tune --enable-werror "${@:2}" >/dev/null)
}

# build NAME [MAKE ARGUMENT]...
build() {
    make --no-print-directory -C "$work/$1" -j"$JOBS" say=@ "${@:2}"
}

# A program and kernel checks that need no libraries, so that qemu can run them as they are.
build_static() {
    setup "$@" LDFLAGS=-static
    build "$1" mercer out/mercer-checks
}

# sanitized COMMAND...: fails on any report. Criterion would overlook one made as a test exits.
sanitized() {
    local reports=$work/reports status=0
    rm -rf "$reports" && mkdir "$reports"
    ASAN_OPTIONS=log_path=$reports/asan:allocator_may_return_null=1 \
        UBSAN_OPTIONS=log_path=$reports/ubsan:print_stacktrace=1 \
        TSAN_OPTIONS=log_path=$reports/tsan:die_after_fork=0 "$@" || status=$?
    ! grep -r -h -A 30 -E 'ERROR|WARNING: Thread|runtime error' "$reports" || fail 'a sanitizer reported'
    return $status
}
