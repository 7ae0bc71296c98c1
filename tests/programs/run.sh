#!/bin/sh
# Runs real software natively and preloaded, with the default settings, and compares the two.
#
#   tests/programs/run.sh [--quick] [NAME]...      by default, every script in comparisons/
#
# A comparison is a script that gives LD_PRELOAD="$LIBRARY" to the programs under test, and prints
# what must not differ. It passes if it succeeds natively, gives the same status and standard output
# preloaded, and leaves a trace for each program on its "# traces:" line, and if every trace opens.
# One with a "# kills:" line may also leave empty traces, of processes that it killed as they began.
# With --quick, $QUICK is set. The outputs and logs are in build/programs/NAME/.
set -u
cd "$(dirname "$0")/../.." || exit
QUICK=''
if [ "${1-}" = --quick ]; then QUICK=yes && shift; fi
export QUICK
# shellcheck disable=SC2046 # a list of words
[ $# -gt 0 ] || set -- $(basename -s .sh tests/programs/comparisons/*.sh)

# run_one_way NAME WAY
run_one_way() {
    folder=build/programs/$1/$2
    mkdir -p "$folder"
    tests/programs/isolate.sh "$1" "$2" "$folder" </dev/null >"$folder.out" 2>"$folder.log"
    echo "status $?" >>"$folder.out"
}

# unopened_traces NAME FOLDER
unopened_traces() {
    grep -q '^# kills: ' "tests/programs/comparisons/$1.sh" && least=0 || least=''
    # shellcheck disable=SC2016 # the inner shell expands it
    find "$2" -name '*.jsonl' ${least:+-size "+$least"} -print0 | xargs -0 -r -n 50 -P "$(nproc)" sh -c '
        for trace; do
            build/heaptag report "$trace" --by thread >/dev/null || echo "$trace does not open"
        done' sh
}

# Prints what is wrong with a comparison that has run, or nothing.
faults_of() {
    results=build/programs/$1
    if [ "$(tail -n 1 "$results/native.out")" != 'status 0' ] || [ "$(wc -l <"$results/native.out")" = 1 ]; then
        echo "It fails natively:"
        tail -n 10 "$results/native.out" "$results/native.log"
        return
    fi
    diff -U 0 "$results/native.out" "$results/preloaded.out"
    [ -z "$(ls "$results/native/traces")" ] || echo "The native run was preloaded"
    sed -n 's/^# traces: //p' "tests/programs/comparisons/$1.sh" | xargs -n 1 | while read -r program; do
        find "$results/preloaded/traces" -name "$program.*.jsonl" -size +0 | grep -q . || echo "$program left no trace"
    done
    unopened_traces "$1" "$results/preloaded/traces"
}

passed=0 failed=0
for name; do
    [ -f "tests/programs/comparisons/$name.sh" ] || { echo "There is no comparison '$name'" >&2 && exit 2; }
    results=build/programs/$name
    started=$(date +%s)
    rm -rf "$results"
    run_one_way "$name" native &
    run_one_way "$name" preloaded
    wait
    faults=$(faults_of "$name" 2>&1)
    figures="$(($(wc -l <"$results/native.out") - 1)) lines, $(find "$results/preloaded/traces" -name '*.jsonl' | wc -l) traces"
    if [ -z "$faults" ]; then
        passed=$((passed + 1))
        echo "ok - $name: $figures, $(($(date +%s) - started)) s"
        rm -rf "$results/native" "$results/preloaded"
    else
        failed=$((failed + 1))
        echo "not ok - $name: $figures, kept in $results"
        echo "$faults" | head -n 60 | sed 's/^/    /'
    fi
done
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
