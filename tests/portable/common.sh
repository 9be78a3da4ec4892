# shellcheck shell=sh
# Shared by the scripts that test builds. They set `root`, the top of the source tree.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# make_images FOLDER FIRST_CLASS LAST_CLASS FIRST_IMAGE LAST_IMAGE [AWK OPTION]...
make_images() (
    mkdir -p "$1"
    folder=$1 first=$2 last=$3 from=$4 to=$5
    shift 5
    awk -v folder="$folder" -v first="$first" -v last="$last" -v from="$from" -v to="$to" "$@" \
        -f "${root:?}/tests/portable/images.awk"
)

# Turns the output of `mercer predict --json` into lines such as "p01 known".
verdicts() {
    jq -r '.predictions[] | .label + (if .known then " known" else " unknown" end)'
}

# The labels in the names of the images given.
true_labels() {
    for path; do basename "$path" | sed 's/_.*//'; done
}
