#!/bin/sh
# Draws the Gaussian Gram speed-ups of `mercer-bench --peers ... --format csv` as SVG.
# Usage: bench/chart.sh <results.csv >chart.svg
exec awk -F, '
BEGIN {
    types = split("u8-f64 u8-f32 f32 f64", type, " ")
    split("u8 to f64;u8 to f32;f32;f64", legend, ";")
    split("#0b4f8a #4a9fe0 #d9730d #7a7a7a", colour, " ")
    left = 44; top = 56; height = 220; slot = 84; bar = 17; shapes = 0; most = 1
}
function y(value) { return top + height - height * value / most }
function text(x, at, anchor, size, words) {
    printf "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" font-size=\"%d\">%s</text>\n", x, at, anchor, size, words
}
function box(x, at, width, tall, fill) {
    printf "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, at, width, tall, fill
}
# The fixed shapes come first, and there are nine.
split($1, name, "/") == 4 && name[1] == "gram" && name[3] == "gaussian" && $9 != "" {
    if (!(name[4] in seen) && shapes < 9) { seen[name[4]] = 1; shape[++shapes] = name[4] }
    if (!(name[4] in seen)) next
    gain[name[2], name[4]] = $9
    if ($9 > most) most = int($9) + 1
}
END {
    width = left + shapes * slot + 12
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" fill=\"#222\">\n", width, top + height + 48
    box(0, 0, width, top + height + 48, "#fff")
    text(left, 20, "start", 14, "Gaussian Gram matrix: times the speed of the fastest BLAS with a vectorised exp pass")
    for (t = 1; t <= types; t++) {
        box(left + (t - 1) * 96, 31, 11, 11, colour[t])
        text(left + (t - 1) * 96 + 16, 41, "start", 12, legend[t])
    }
    for (level = 0; level <= most; level++) {
        if (level % 2 && level != 1) continue
        box(left, y(level), shapes * slot, 1, level == 1 ? "#222" : "#ddd")
        text(left - 6, y(level) + 4, "end", 11, level "x")
    }
    for (s = 1; s <= shapes; s++) {
        for (t = 1; t <= types; t++) {
            x = left + (s - 1) * slot + 8 + (t - 1) * bar; value = gain[type[t], shape[s]]
            box(x, y(value), bar - 1, y(0) - y(value), colour[t])
            text(x + bar / 2, y(value) - 3, "middle", 8, sprintf(value < 10 ? "%.1f" : "%.0f", value))
        }
        text(left + (s - 0.5) * slot, y(0) + 16, "middle", 11, shape[s])
    }
    text(left + shapes * slot / 2, y(0) + 38, "middle", 12, "samples x length, or rows x columns x length")
    print "</svg>"
}'
