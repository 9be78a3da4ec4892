#!/bin/sh
# Usage: seeds.sh MERCER
# Writes a folder of generated files for each fuzz target into the current folder.
# Needs netpbm and libjpeg's cjpeg.
set -eu
mercer=$1
mkdir -p images arrays labels lists models profiles faces

# Usage: noise SEED WIDTH HEIGHT MAXIMUM
noise() { pgmnoise -randomseed="$1" -maxval="$4" 5 4 | pamscale -xsize "$2" -ysize "$3" -filter=triangle; }

# Usage: npy TYPE FORTRAN_ORDER SHAPE BYTES
npy() {
    printf '\223NUMPY\1\0v\0%-117s\n' "{'descr': '$1', 'fortran_order': $2, 'shape': ($3), }"
    printf '%*s' "$4" '' | tr ' ' '\1'
}

for maximum in 1 15 255 65535; do
    grey=images/$maximum.pgm colour=images/$maximum.ppm
    noise 1 19 17 $maximum >$grey
    noise 2 19 17 $maximum >other.pgm
    rgb3toppm $grey other.pgm other.pgm >$colour
    for image in $grey $colour; do
        pamtopnm -plain "$image" >"$image.plain"
        pnmtopng "$image" >"$image.png"
        pnmtopng -force -interlace -paeth -alpha=other.pgm "$image" >"$image.interlaced.png"
        pnmtopng -compression=0 -comp_buffer_size=100 "$image" >"$image.stored.png"
        ppmtobmp -quiet "$image" >"$image.bmp"
    done
    ppmtobmp -quiet -os2 $grey >$grey.os2.bmp
    pamdepth 255 $grey | pamtogif -quiet -interlace -comment=seed >$grey.gif
done
pbmmake -gray 9 3 >images/bits.pbm
pgmramp -lr 500 300 | pnmtopng >images/wider-than-the-window.png
{
    printf 'BM\0\0\0\0\0\0\0\0\76\0\0\0\50\0\0\0\4\0\0\0\3\0\0\0\1\0\10\0\1\0\0\0'
    printf '\0\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\5\5\5\0\7\7\7\0\0\3\1\0\1\0\0\0\0\2\1\1\2\1\0\1'
} >images/runs.bmp
cjpeg -optimize -restart 1 images/255.ppm >images/baseline.jpg
cjpeg -progressive -quality 95 images/255.ppm >images/progressive.jpg
{
    printf '\377\330\377\341\0\36Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0'
    cjpeg -grayscale -progressive -restart 2B images/255.ppm | tail -c +3
} >images/exif.jpg

npy '<f8' False '3, 2' 48 >arrays/f64.npy
npy '>i2' True '3, 2, 2' 24 >arrays/fortran.npy
npy '<f2' False '3, 1, 2, 2' 24 >arrays/half.npy
printf '\0\0\10\1\0\0\0\3\1\2\3' | tee labels/idx >arrays/idx
printf '\357\273\277# note\nx;"y"\r\n1,5;-2e3\r\n\r\n3;4\r\n' >arrays/semicolons
printf ',0,1\n0,1.5,2\n1,nan,4\n' >arrays/indexed
printf '\377\376%s\0\t\0%s\0' 1 2 >arrays/utf16
seq 300 | gzip >arrays/dynamic.gz
gzip -c arrays/f64.npy arrays/idx >arrays/members.gz

npy '<U2' False '3,' 24 >labels/strings.npy
npy '<i4' False '3,' 12 >labels/numbers.npy
printf 'label\nann\n"b ""o"""\nZo\303\253\n' >labels/text

printf 'path;label\r\nmy dir/1.pgm;Ann\r\n\r\n"b\\2.png";"Lee; Bo"\r\n' >lists/semicolons
printf '# note\n1.pgm\tZo\303\253\n' >lists/tabs

printf '%s\n' 'mercer-profile 1' 'cpu = Fuzzer' '# note' 'variant = generic' 'f32.shape = 0' \
    'f32.depth = 32' 'f32.rows = 8' 'f32.cols = 16' 'f32.direct_rows = 2' >profiles/generic

for face in 1 2 3 4 5 6; do noise $face 8 9 255 >faces/$((face % 3))_$face.pgm; done
fit() {
    name=$1
    shift
    "$mercer" fit faces -o "models/$name" --force --method "$@" >/dev/null 2>&1
}
for method in pca kpca u2d-pca u2d-kpca 2d2pca pc2a epc2a spca ica; do
    fit $method $method --dim 2
done
for method in b2d-pca-1 b2d-kpca-2; do fit $method $method --dim 2 --dim2d 2; done
fit fisher fisher --features illumination --precision f32
fit kfd kfd --features gradients --mirror
fit nystrom kpca --kernel poly --landmarks 3 --dim 2 --precision f32
