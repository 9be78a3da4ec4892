#!/bin/sh
# Estimates the NEON tiles' inner loops with llvm-mca, for those who have no ARM machine at hand.
# Usage: bench/neon_estimate.sh [COMPILER...]    (default: aarch64-linux-gnu-gcc)
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- aarch64-linux-gnu-gcc

# Prints the longest loop of a function that has no branch inside it.
inner_loop() {
    awk -v name="$1:" '
        $1 == name { inside = 1 }
        inside && $1 == ".size" { exit }
        !inside { next }
        $1 ~ /^\.L.*:$/ { label = $1; body = ""; count = 0; next }
        $1 ~ /^(\.|\/\/)/ { next }
        { body = body $0 "\n"; count++ }
        $NF ":" == label && count > longest { longest = count; best = label "\n" body }
        END { printf "%s", best }'
}

printf '%-16s %-12s %6s %10s %7s %9s\n' tile core spills multiplies cycles per-cycle
for entry in f32:f32:4 f64:f64:2 bytes:u8:8 dot:dot:16; do
    file=${entry%%:*} products=${entry##*:} suffix=${entry#*:}
    assembly=$("$@" -std=c11 -O2 -ffp-contract=off -march=armv8.2-a+dotprod -Isrc -Isimd -S -o - \
        "simd/neon/$file.c")
    tile=tile_$([ "$file" = bytes ] && echo 4x2 || echo 6x3)_neon_${suffix%:*}
    loop=$(printf '%s\n' "$assembly" | inner_loop "$tile")
    spills=$(printf '%s\n' "$loop" | grep -c '\[sp' || true)
    multiplies=$(($(printf '%s\n' "$loop" | grep -cE 'fmla|udot|umull') * products))
    for core in cortex-a72 neoverse-n1; do
        [ "$file:$core" != dot:cortex-a72 ] || continue # it has no dot product
        printf '%s\n' "$loop" | llvm-mca -mtriple=aarch64 -mcpu=$core -iterations=100 |
            awk -v row="$(printf '%-16s %-12s %6s %10s' "${tile#tile_}" $core "$spills" $multiplies)" \
                -v multiplies=$multiplies \
                '/^Total Cycles/ { printf "%s %7.1f %9.2f\n", row, $3 / 100, multiplies * 100 / $3 }'
    done
done
