#!/bin/sh
# Runs test programs and adds up their results.
#
#   [TEST_SECONDS=600] tests/support/run.sh FILTER PROGRAM...      FILTER is SUITE, SUITE/GLOB or empty
set -u
filter=${1:-*}
shift
case $filter in */*) ;; *) filter="$filter/*" ;; esac

# Every test's scratch folder lies in this one, which is kept if anything fails.
TMPDIR=$(mktemp -d -t heaptag.XXXXXX) || exit
chmod 755 "$TMPDIR"
export TMPDIR
# Under Criterion a leak fails its test only if it aborts.
export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1
results=$TMPDIR/results.tap
: >"$results"

run_stress() {
    name=stress/$(basename "$1")
    # shellcheck disable=SC2254 # the filter is a glob
    case $name in $filter) ;; *) return ;; esac
    # Older TSan runtimes can't cope with the address randomization of newer kernels.
    if setarch -R true 2>/dev/null; then set -- setarch -R "$1"; fi
    if timeout -s KILL 120 "$@"; then echo "ok - $name"; else echo "not ok - $name"; fi >>"$results"
}

run_criterion() {
    tap=$TMPDIR/$(basename "$1").tap
    : >"$tap"
    if ! timeout --foreground -s KILL "${TEST_SECONDS:-600}" "$1" --filter "$filter" --tap="$tap" 2>"$tap.log" &&
        ! grep -q '^not ok' "$tap"; then
        echo "not ok - $1 did not finish" >>"$tap"
    fi
    grep -v 'Synthesis:' "$tap.log" >&2
    # Criterion only warns of a test that dies after its last assertion, as one that leaks does.
    sed -n 's/.*Warning! The test .\(.*\). \(crashed\|exited\) during its setup.*/\1/p' "$tap.log" |
        while read -r name; do sed -i "s/^ok - $name /not &/" "$tap"; done
    grep -E '^(not )?ok' "$tap" | grep -v '# SKIP test was skipped' >>"$results"
}

run_node() {
    tap=$TMPDIR/page.tap
    if ! FILTER=$filter timeout --foreground -s KILL 300 node --test-reporter=tap "$1" >"$tap" 2>&1; then
        sed -n '/^not ok/,/^  \.\.\.$/p' "$tap" | grep . >&2 || { cat "$tap" >&2 && echo "not ok - $1 did not finish" >>"$tap"; }
    fi
    grep -E '^(not )?ok' "$tap" >>"$results"
}

for program; do
    case $program in
    */stress/*) run_stress "$program" ;;
    *.mjs) run_node "$program" ;;
    *) run_criterion "$program" ;;
    esac
done

grep -E '^not ok|# SKIP' "$results"
failed=$(grep -c '^not ok' "$results")
skipped=$(grep -c '^ok.*# SKIP' "$results")
passed=$(($(grep -c '^ok' "$results") - skipped))
if [ "$failed" = 0 ]; then rm -rf "$TMPDIR"; else echo "The tests' files are kept in $TMPDIR"; fi
[ "$skipped" = 0 ] || echo "$skipped skipped"
[ $((passed + failed + skipped)) -gt 0 ] || { echo "No test matches '$filter'" && failed=1; }
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
