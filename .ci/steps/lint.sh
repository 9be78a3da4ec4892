#!/bin/bash
# Formatting, the linters of the scripts, and the rules of the layout.
. .ci/common.sh

git ls-files -z '*.c' '*.h' '*.cpp' | xargs -0 clang-format --dry-run --Werror
git grep -lzE '^#(!/bin/(ba)?sh| shellcheck shell=)' -- ':!*.md' | xargs -0 shellcheck
git ls-files -z '*.py' | xargs -0 "$work/tools/bin/ruff" check
git ls-files -z '*.py' | xargs -0 "$work/tools/bin/ruff" format --check
git ls-files -z '*.py' | xargs -0 "$work/tools/bin/mypy" --strict --ignore-missing-imports
mandoc -T lint -W warning docs/mercer.1

above=''
for layer in src/cli src/io src/recog src/eigen src/gram src/core simd; do
    [ -z "$above" ] || ! git grep -nE "#include \"(${above#|})/" $layer ||
        fail "$layer includes a layer above it"
    above+="|${layer#src/}"
done
! git grep -nE '#include <(.*intrin|arm_neon)\.h>' src || fail 'intrinsics belong in simd/'
