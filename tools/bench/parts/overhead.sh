# shellcheck shell=bash
# What each mode costs in time and memory, beside heaptrack and jemalloc's profiler.

runs=${RUNS:-11}
export HEAPTAG_PYTHON=off # PARTS=python measures what following Python costs
cc -shared -x c /dev/null -o "${work:?}/empty.so"

# The control: what it seems to cost is the method's own error.
with_empty() { metered LD_PRELOAD="$work/empty.so" "$@"; }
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

# note_ratios NAME BASE VARIANT: adds a workload's mean log ratio, and the variance of that mean.
note_ratios() {
    per_round 'log(t[2] / t[1])' "$2" "$3" | awk '{ sum += $1; squares += $1 * $1 }
        END { print sum / NR, (NR > 1 ? (squares - sum * sum / NR) / (NR - 1) / NR : "unknown") }' \
        >>"$work/ratios.$1"
}

compare() {
    local name=$1 share=('(t[2] - t[1]) / (t[3] - t[1])' native heaptag heaptrack) most=0.25 variant
    shift
    interleave 'heaptrack jemalloc jemalloc_prof sampled empty native caller heaptag' "$@"
    [[ " sqlite python lua jq " != *" $name "* ]] || most=0.125
    if [[ $name != churn-* ]]; then
        note_ratios full native heaptag
        note_ratios jemalloc_prof jemalloc jemalloc_prof
        for variant in caller sampled empty heaptrack; do note_ratios $variant native $variant; done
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
    printf '%-8s heap %5.1f MB; peak RSS native %.0f MB, added by heaptag %.1f (at most %.1f), by heaptrack %.1f  %s\n' \
        "$name" "$heap" "$(median 'm[1]' native)" "$added" "$(calculate "$heap / 5 + 16")" \
        "$(median 'm[2] - m[1]' native heaptrack)" \
        "$(verdict "$name: memory within 20% of the heap + 16 MB" "$added <= $heap / 5 + 16")" >>"$work/notes"
}

# The mean with its 95% confidence interval, as "1.310 (1.280-1.340)".
geometric_mean() {
    awk '{ sum += $1; variance += $2; unknown += $2 == "unknown" }
        END { mean = sum / NR; error = 2.1 * sqrt(variance) / NR
              printf "%.3f ", exp(mean)
              if (unknown) print "(no interval from one round)"
              else printf "(%.3f-%.3f)\n", exp(mean - error), exp(mean + error) }' "$work/ratios.$1"
}

mean_of() {
    local mean
    mean=$(geometric_mean "$1")
    echo "$1: $mean, at most $2 $(verdict "$1: a mean of $2" "${mean%% *} <= $2")"
}

echo "Wall time against native: median (least-most). jemalloc's profiler is against jemalloc without it."
echo "Share is heaptag's added time, with full stacks, over heaptrack's."
line workload native full caller sampled 'jemalloc prof' heaptrack share ''
for_each_workload compare
echo
cat "$work/notes"
if [ -s "$work/ratios.full" ]; then
    printf '\nGeometric means over %d rounds of all but churn, with 95%% confidence intervals:\n' "$runs"
    mean_of full 1.20
    mean_of caller 1.10
    mean_of sampled 1.02
    for variant in empty jemalloc_prof heaptrack; do echo "$variant: $(geometric_mean $variant)"; done
fi
