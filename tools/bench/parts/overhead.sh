# shellcheck shell=bash
# What full stacks cost, beside heaptrack.

line() {
    printf '%-8s %8s  %-18s %-21s %-18s %-6s %7s %8s %10s\n' "$@"
}

compare_with_heaptrack() {
    local name=$1 share=('(t[2] - t[1]) / (t[3] - t[1])' native heaptag heaptrack)
    shift
    interleave 'native heaptag heaptrack' "$@"
    line "$name" "$(printf %.2f "$(median 't[1]' native)")" \
        "$(median_and_spread 't[2] / t[1]' native heaptag)" \
        "$(median_and_spread 't[2] / t[1]' native heaptrack)" \
        "$(median_and_spread "${share[@]}")" \
        "$(verdict "$name: a quarter of heaptrack's added time" "$(median "${share[@]}") <= 0.25")" \
        "$(median 'int(m[1])' native)" "$(median 'int(m[1])' heaptag)" "$(median 'int(m[1])' heaptrack)"
}

echo "Wall time against native: median (least-most). Share: heaptag's added time over heaptrack's,"
echo "at most 0.25. Last, the peak resident MB of the largest process."
line workload 'native s' heaptag heaptrack share '' native heaptag heaptrack
for_each_workload compare_with_heaptrack
