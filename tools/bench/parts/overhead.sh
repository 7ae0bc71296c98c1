# shellcheck shell=bash
# What each mode costs in time and memory, beside heaptrack and jemalloc's profiler.

with_caller() { with_heaptag HEAPTAG_STACKS=caller "$@"; }
with_sampled() { with_heaptag HEAPTAG_STACKS=sampled "$@"; }
with_jemalloc() { metered LD_PRELOAD=libjemalloc.so.2 "$@"; }
with_jemalloc_prof() {
    with_jemalloc MALLOC_CONF="prof:true,prof_final:true,prof_prefix:${traces:?}/jeprof" "$@"
}

line() {
    printf '%-8s %6s  %-17s %-17s %-17s %-17s %-20s %-17s %s\n' "$@"
}

ratio() {
    median_and_spread 't[2] / t[1]' "$@"
}

compare() {
    local name=$1 share=('(t[2] - t[1]) / (t[3] - t[1])' native heaptag heaptrack) most=0.25
    shift
    interleave 'heaptrack jemalloc jemalloc_prof sampled native caller heaptag' "$@"
    if [[ " sqlite python lua jq " == *" $name "* ]]; then
        most=0.125
        echo "$(median 't[2] / t[1]' native heaptag) $(median 't[2] / t[1]' native caller)" \
            "$(median 't[2] / t[1]' native sampled) $(median 't[2] / t[1]' jemalloc jemalloc_prof)" \
            >>"${work:?}/ratios"
    fi
    line "$name" "$(printf %.2f "$(median 't[1]' native)")" "$(ratio native heaptag)" \
        "$(ratio native caller)" "$(ratio native sampled)" "$(ratio jemalloc jemalloc_prof)" \
        "$(ratio native heaptrack)" "$(median_and_spread "${share[@]}")" \
        "$(verdict "$name: $most of heaptrack's added time" "$(median "${share[@]}") <= $most")"
    [ "$name" != churn-1 ] ||
        echo "churn, full: at most 2.0  $(verdict 'churn: 2.0' "$(median 't[2] / t[1]' native heaptag) <= 2")" \
            >>"$work/notes"

    local heap added
    heap=$(calculate "$(last_snapshot .peak_bytes) / 2 ^ 20")
    added=$(median 'm[2] - m[1]' native heaptag)
    printf '%-8s heap %5.1f MB; peak RSS native %d MB, added by heaptag %.1f (at most %.1f), by heaptrack %.1f  %s\n' \
        "$name" "$heap" "$(median 'int(m[1])' native)" "$added" "$(calculate "$heap / 5 + 16")" \
        "$(median 'm[2] - m[1]' native heaptrack)" \
        "$(verdict "$name: memory within 20% of the heap + 16 MB" "$added <= $heap / 5 + 16")" >>"$work/notes"
}

geometric_mean() {
    awk "{ sum += log(\$$1) } END { printf \"%.3f\", exp(sum / NR) }" "$work/ratios"
}

mean_of() {
    echo "$2: geometric mean $(geometric_mean "$1"), at most $3" \
        "$(verdict "$2: a mean of $3" "$(geometric_mean "$1") <= $3")"
}

echo "Wall time against native: median (least-most). jemalloc's profiler is against jemalloc without it."
echo "Share is heaptag's added time, with full stacks, over heaptrack's."
line workload native full caller sampled 'jemalloc prof' heaptrack share ''
for_each_workload compare
echo
cat "$work/notes"
if [ -s "$work/ratios" ]; then
    printf '\nOver those of sqlite, python, lua and jq that ran:\n'
    mean_of 1 full 1.30
    mean_of 2 caller 1.10
    mean_of 3 sampled 1.03
    echo "jemalloc's profiler: geometric mean $(geometric_mean 4)"
fi
