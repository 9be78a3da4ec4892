#!/bin/sh
# Uses an installed Mercer as its users would, on an ELF system. Usage: installed.sh PREFIX
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/tests/portable/common.sh"

prefix=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$root/docs/examples/gram.c" "$root/tests/install/user.cpp" "$root/tests/install/CMakeLists.txt" .
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"

needed() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

# expect shared|static PROGRAM
expect() {
    linked=static
    if needed "$2" | grep -qx 'libmercer\.so\.[0-9]*'; then linked=shared; fi
    [ $linked = "$1" ] || fail "$2 is linked $linked"
    [ "$(LD_LIBRARY_PATH="$prefix/lib" "$2")" = 'eigenvalues 3.0000 2.3333' ] ||
        fail "$2 printed something else"
}

"$prefix/bin/mercer" demo >demo.log 2>&1 || fail "the demo failed: $(cat demo.log)"
[ -s "$prefix/share/man/man1/mercer.1" ] || fail 'there is no man page'

for file in bin/mercer lib/libmercer.so; do
    ! needed "$prefix/$file" | grep -Ev '^(lib(c|m|pthread)\.so|ld-)' ||
        fail "$file needs more than the C library"
done

tr '\n' ' ' <"$prefix/include/mercer.h" | grep -o 'MERCER_API [a-z][a-z_ *]*(' |
    sed 's/.*\(mercer_[a-z_]*\)($/\1/' | sort >declared
nm -D --defined-only "$prefix/lib/libmercer.so" | awk '{ print $3 }' | sort | diff declared - ||
    fail 'the shared library must export exactly what the header declares'
! nm -g --defined-only "$prefix/lib/libmercer.a" | awk 'NF == 3' | grep -v ' mercer_' ||
    fail 'the static library has symbols without the prefix'

strict='-pedantic -Wall -Wextra -Wconversion -Werror'
for compiler in 'cc -x c -std=c99' 'cc -x c -std=c11' 'c++ -x c++ -std=c++11'; do
    echo '#include <mercer.h>' | eval "$compiler $strict -fsyntax-only $(pkg-config --cflags mercer) -"
done

# pkg-config escapes spaces for a shell to read, hence eval.
for compile in 'cc gram.c' 'c++ user.cpp'; do
    eval "$compile -o shared $(pkg-config --cflags --libs mercer)"
    expect shared ./shared
    eval "$compile -o static -static $(pkg-config --static --cflags --libs mercer)"
    expect static ./static
done

{ cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$prefix" && MAKEFLAGS='' cmake --build cmake; } \
    >cmake.log 2>&1 || fail "$(cat cmake.log)"
for language in c cpp; do
    expect shared cmake/${language}_mercer
    expect static cmake/${language}_static
done
echo "The installation in $prefix works."
