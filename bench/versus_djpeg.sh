#!/bin/bash
# Usage, from the build folder: bench/versus_djpeg.sh [PHOTO.jpg]
# Times `mercer convert --size 64x64` against `djpeg -grayscale`, as whole processes on one thread,
# on a baseline and a progressive JPEG. Without a photo, it generates one of 12 megapixels.
# Needs netpbm and libjpeg's programs.
set -euo pipefail
export LC_ALL=C
mercer=${MERCER_PROGRAM:-./mercer}
rounds=15
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Noise at several scales, so that the file is about as large as a camera's.
generate() {
    pgmmake 0.5 4000 3000 >"$work/grey.pgm"
    for layer in 200:0.8 40:0.4 8:0.2 3:0.12 1:0.04; do
        local cell=${layer%:*} weight=${layer#*:}
        pgmnoise -randomseed="$cell" $((4000 / cell)) $((3000 / cell)) |
            pamscale -xsize 4000 -ysize 3000 -filter=triangle |
            pamcomp -linear -opacity="$weight" - "$work/grey.pgm" >"$work/next.pgm"
        mv "$work/next.pgm" "$work/grey.pgm"
    done
    pgmtoppm rgb:20/00/40-rgb:ff/f0/a0 "$work/grey.pgm" | cjpeg -quality 92
}

microseconds() {
    local start=${EPOCHREALTIME/./}
    "$@" >/dev/null 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }
    echo $((${EPOCHREALTIME/./} - start))
}

median() { sort -n "$1" | sed -n "$(((rounds + 1) / 2))p"; }

if [ $# -gt 0 ]; then cat "$1"; else generate; fi >"$work/photo.jpg"
jpegtran "$work/photo.jpg" >"$work/baseline.jpg"
jpegtran -progressive "$work/photo.jpg" >"$work/progressive.jpg"

djpeg -version 2>&1
printf '%-12s %6s %10s %10s %13s\n' kind MB 'mercer ms' 'djpeg ms' 'mercer/djpeg'
for kind in baseline progressive; do
    image=$work/$kind.jpg
    for ((round = 0; round < rounds; round++)); do
        microseconds "$mercer" convert "$image" --size 64x64 --threads 1 -o /dev/null >>"$image.ours"
        microseconds djpeg -grayscale "$image" >>"$image.theirs"
    done
    echo "$kind $(wc -c <"$image") $(median "$image.ours") $(median "$image.theirs")" |
        awk '{ printf "%-12s %6.1f %10.1f %10.1f %13.2f\n", $1, $2 / 1e6, $3 / 1e3, $4 / 1e3, $3 / $4 }'
done
