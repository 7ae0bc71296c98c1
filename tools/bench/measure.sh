# shellcheck shell=bash
# Timing commands against each other. A variant is a way to run a command: a function with_NAME,
# which a part may add to. Figures are compared only within one round, since machines drift.

runs=${RUNS:-5}
work=${work:?}
# LD_PRELOAD can't hold a space, which the project's path may.
ln -s "$PWD/build/libheaptag.so" "$work"
library=$work/libheaptag.so
traces=$work/traces

die() {
    echo "bench: $*" >&2
    exit 2
}

# Runs a command, noting the peak resident set of its largest process.
metered() {
    /usr/bin/time -f %M -o "$work/peak_kb" env "$@"
}

with_native() { metered "$@"; }
with_heaptag() { metered HEAPTAG_OUT="$traces" LD_PRELOAD="$library" "$@"; }
with_heaptrack() { metered -u DISPLAY -u WAYLAND_DISPLAY heaptrack -o "$traces/heaptrack" "$@"; }

# run_once VARIANT COMMAND...: adds "SECONDS PEAK_KB" to the variant's samples; leaves its $traces.
run_once() {
    local variant=$1 started
    shift
    rm -rf "$traces"
    mkdir "$traces"
    started=$EPOCHREALTIME
    "with_$variant" "$@" </dev/null >"$work/output" 2>&1 ||
        die "$* failed with $variant: $(tail -n 5 "$work/output")"
    echo "$(calculate "$EPOCHREALTIME - $started") $(cat "$work/peak_kb")" >>"$work/samples.$variant"
}

# add_sample NAME FIGURE: for a figure that a program printed. No figure would read as 0, and pass.
add_sample() {
    [[ $2 =~ ^-?[0-9]+(\.[0-9]+)?$ ]] || die "$1 gave no figure: '$2'"
    echo "$2 0" >>"$work/samples.$1"
}

# interleave 'VARIANT...' COMMAND...: fresh samples, from rounds that each run every variant once.
interleave() {
    local variants=$1 round variant
    shift
    rm -f "$work"/samples.*
    for ((round = 0; round < runs; round++)); do
        for variant in $variants; do run_once "$variant" "$@"; done
    done
}

calculate() {
    awk "BEGIN { printf \"%.6f\n\", ($1) }"
}

# per_round EXPRESSION VARIANT...: its value in each round, least first. In it, t[1] is the first
# variant's time and m[1] its peak in MB.
per_round() {
    local expression=$1
    shift
    paste "${@/#/$work/samples.}" | awk "{
        for (i = 1; i <= NF / 2; i++) { t[i] = \$(2 * i - 1); m[i] = \$(2 * i) / 1024 }
        print ($expression) }" | sort -g
}

median() {
    per_round "$@" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# The median with its spread, as "1.31 (1.28-1.40)".
median_and_spread() {
    printf '%.2f (%.2f-%.2f)' "$(median "$@")" "$(per_round "$@" | sed -n 1p)" "$(per_round "$@" | tail -n 1)"
}

# verdict TARGET CONDITION: prints "ok" or "MISSED", and makes a miss fail the run.
verdict() {
    if awk "BEGIN { exit !($2) }"; then
        echo ok
    else
        echo MISSED
        echo "  $1" >>"$work/missed"
    fi
}

# at_most UNIT WHAT MOST EXPRESSION VARIANT...: prints a median against its target.
at_most() {
    local unit=$1 what=$2 most=$3
    shift 3
    echo "$what: $(median_and_spread "$@") $unit, at most $most $(verdict "$what" "$(median "$@") <= $most")"
}

# last_snapshot JQ_FILTER: a figure from the end of the latest run's trace.
last_snapshot() {
    grep -hE '"kind": ?"snapshot"' "$traces"/*.jsonl | tail -n 1 | jq -r "$1"
}
