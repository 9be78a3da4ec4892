#!/bin/bash
# Installs outside the checkout from a release and from a clone. Both hold what is committed.
. .ci/common.sh

# This is about packaging, so it builds quickly and runs one suite.
setup release
build release distcheck SUITES=tests/core DISTCHECK_OPTIONS=CFLAGS=-O0

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
git clone -q "file://$root" "$outside/a clone"
cd "$outside/a clone"
busybox sh ./configure --prefix="$outside/my prefix" CFLAGS=-O0 >/dev/null
make -s -j"$JOBS" say=@ install
[ ! -e out/profile.txt ] || fail 'make install ran the tuner'
[ -z "$(git status --porcelain)" ] || fail 'the build left files that git does not ignore'
cd "$root"
rm -rf "$outside/a clone"
sh tests/install/installed.sh "$outside/my prefix"
