#!/bin/sh
# Fits models with each program given, and requires every program to give the same answers from each.
# Usage: models.sh COMMAND COMMAND..., where a command may start with an emulator.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/tests/portable/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
make_images "$work/train" 1 8 1 4
make_images "$work/members" 1 8 5 5
make_images "$work/strangers" 9 12 1 1
true_labels "$work"/members/* >"$work/truth"

for method in pca kpca b2d-kpca-1 auto; do
    for maker; do
        rm -f "$work/model" "$work/first"
        $maker fit "$work/train" --method $method -o "$work/model" >"$work/log" 2>&1 ||
            fail "$maker could not fit $method: $(cat "$work/log")"
        for user; do
            $user predict "$work/model" "$work"/members/* "$work"/strangers/* --json |
                verdicts >"$work/answers"
            head -n 8 "$work/answers" | cut -d ' ' -f 1 | diff "$work/truth" - ||
                fail "$user misnames probes with the $method model of $maker"
            [ -f "$work/first" ] || cp "$work/answers" "$work/first"
            diff "$work/first" "$work/answers" ||
                fail "$user disagrees on the $method model of $maker"
        done
    done
    echo "$method: $# programs agree on each other's models"
done
