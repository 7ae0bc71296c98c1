# shellcheck shell=bash
# Single costs: a malloc and free pair, threads, starting and ending, and a snapshot's pause.

pairs=20000000

# instructions PAIRS [NAME=VALUE]...
instructions() {
    local count=$1
    shift
    env HEAPTAG_OUT="${traces:?}" "$@" valgrind --tool=callgrind --callgrind-out-file=/dev/null \
        build/workloads/churn 1 "$count" 2>&1 | sed -n 's/.*Collected : //p'
}

per_pair() {
    echo $((($(instructions 400000 "$@") - $(instructions 200000 "$@")) / 200000))
}

# A library that failed to start under valgrind would seem very fast.
counted_all() {
    [ "$(build/heaptag report "$traces" --json | jq '[.processes[].allocs] | max')" -ge 200000 ] ||
        die "heaptag did not count under callgrind"
}

native=$(per_pair)
printf 'Instructions for a pair of churn, by callgrind: native %d; added:' "$native"
for mode in full caller sampled; do
    added=$(($(per_pair LD_PRELOAD="${library:?}" HEAPTAG_STACKS=$mode) - native))
    printf ' %s %d' $mode $added
    [ $mode != full ] || printf ' (at most 220 %s)' "$(verdict 'Instructions added to a pair' "$added <= 220")"
    [ $mode = sampled ] || counted_all
done
echo

with_one_native() { with_native build/workloads/churn 1 $pairs; }
with_one() { with_heaptag build/workloads/churn 1 $pairs; }
with_two_native() { with_native build/workloads/churn 2 $pairs; }
with_two() { with_heaptag build/workloads/churn 2 $pairs; }
with_handoff_native() { with_native build/workloads/handoff $pairs; }
with_handoff() { with_heaptag build/workloads/handoff $pairs; }

against_one_thread() {
    local ratio=('(t[4] - t[3]) / (t[2] - t[1])' one_native one "$1_native" "$1")
    echo "Added time for a pair, $2 against one thread: $(median_and_spread "${ratio[@]}"), at most $3" \
        "$(verdict "$2: $3" "$(median "${ratio[@]}") <= $3")"
}

interleave 'one_native one two_native two handoff_native handoff'
echo "Added nanoseconds for a pair: $(median_and_spread "(t[2] - t[1]) * 1e9 / $pairs" one_native one)"
against_one_thread two 'two threads' 1.15
against_one_thread handoff 'one thread freeing for another' 2.0

# Samples of figures that a program measured itself.
rm -f "${work:?}"/samples.*
for ((round = 0; round < ${runs:?}; round++)); do
    rm -rf "$traces"
    add_sample true_native "$(build/workloads/launch 200 /bin/true)"
    add_sample true "$(build/workloads/launch 200 HEAPTAG_OUT="$traces" LD_PRELOAD="$library" /bin/true)"
    with_heaptag HEAPTAG_STACK_MEMORY=64GB build/workloads/scale pauses 100000 >"$work/pauses"
    add_sample first "$(sed -n 1p "$work/pauses")"
    add_sample later "$(sed -n 2p "$work/pauses")"
done

at_most ms 'Start-up and exit added to true' 1.2 '(t[2] - t[1]) / 1000' true_native true
at_most ms 'Pause for a snapshot of 100,000 new stacks' 20 't[1] / 1000' first
at_most ms 'Pause for a snapshot of 100,000 changed stacks' 20 't[1] / 1000' later
