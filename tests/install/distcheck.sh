#!/bin/sh
# Unpacks a release outside the checkout, and builds, tests, installs and uninstalls it there.
# Usage: distcheck.sh mercer-VERSION [CONFIGURE OPTION]...
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/tests/portable/common.sh"

release=$1 make=${MAKE:-make}
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "$release.tar.gz" -C "$work"
cd "$work"
find "$release" | sort >sources

mkdir build
cd build
"../$release/configure" --prefix="$work/prefix" --disable-tune "$@"
$make all check
$make install DESTDIR="$work/stage"
[ ! -e "$work/prefix" ] || fail 'make install ignored DESTDIR'
! grep -r -l "$work/stage" "$work/stage" || fail 'DESTDIR reached an installed file'

# As a package manager would.
cp -RP "$work/stage$work/prefix" "$work/prefix"
sh "$root/tests/install/installed.sh" "$work/prefix"

$make uninstall distclean
left=$(find . "$work/prefix" ! -type d)
[ -z "$left" ] || fail "uninstall and distclean left $left"
cd ..
find "$release" | sort | diff sources - || fail 'the build wrote into the source tree'
echo "$release.tar.gz is ready."
