#!/bin/sh
# Runs the Criterion programs named as arguments and prints one total.
set -eu

passed=0 failed=0 skipped=0
report=out/report.tap
for program; do
    echo "== $program"
    : >$report
    status=0
    "$program" --tap=$report || status=$?
    skips=$(grep -c '^ok.*# SKIP' $report || :)
    passes=$(($(grep -c '^ok' $report || :) - skips))
    failures=$(grep -c '^not ok' $report || :)
    # A program that dies before it reports has still failed.
    [ $status -eq 0 ] || [ "$failures" -gt 0 ] || failures=1
    passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
done
echo "$passed passed, $failed failed, $skipped skipped"
[ $failed -eq 0 ] && [ $passed -gt 0 ]
