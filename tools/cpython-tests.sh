#!/bin/sh
# Runs CPython's tests of threads, processes and signals natively and preloaded, and fails if any
# test's result differs, unless docs/limits.md names that test.
#
#   tools/cpython-tests.sh [TEST_MODULE]...
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- test_threading test_subprocess test_os test_fork1 test_mmap test_signal test_posix
results=$PWD/build/cpython
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$results"
mkdir -p "$results"
# Some tests become another user, who must be able to load the library too.
chmod 755 "$work"
cp build/libheaptag.so "$work"

# run_tests NAME SETTING MODULE...: leaves a line for each test in NAME.txt
run_tests() {
    name=$1 setting=$2
    shift 2
    echo "Running $name; the log is build/cpython/$name.log"
    (cd "$work" && env HEAPTAG_OUT="$work/traces" "$setting" /usr/bin/python3 -m test -v -j"$(nproc)" \
        --timeout 600 --junit-xml "$results/$name.xml" "$@") >"$results/$name.log" 2>&1 || true
    sed 's/<testcase/\n&/g' "$results/$name.xml" | awk -F'"' '/^<testcase name=/ {
        print $2, /<(failure|error)/ ? "failed" : /<skipped/ ? "skipped" : "passed" }' |
        sort >"$results/$name.txt"
}

run_tests native LD_PRELOAD= "$@"
run_tests preloaded LD_PRELOAD="$work/libheaptag.so" "$@"
grep -q passed "$results/native.txt" || { echo "No test passed natively" >&2 && exit 1; }
[ -d "$work/traces" ] || { echo "The library was not loaded" >&2 && exit 1; }
differing=$(comm -3 "$results/native.txt" "$results/preloaded.txt" | awk '{ print $1 }' | sort -u)
status=0
for test in $differing; do
    if grep -qsw "${test##*.}" docs/limits.md; then
        echo "$test differs, as docs/limits.md explains"
    else
        echo "$test DIFFERS"
        status=1
    fi
done
echo "$(comm -12 "$results/native.txt" "$results/preloaded.txt" | wc -l) of $(wc -l <"$results/native.txt") tests gave the same result preloaded as natively"
exit $status
