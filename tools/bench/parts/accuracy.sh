# shellcheck shell=bash
# Counts against DHAT's, and every cached stack against libunwind's own walk.

with_dhat() {
    metered valgrind --tool=dhat --run-libc-freeres=no --num-callers=2 \
        --dhat-out-file="${traces:?}/dhat.json" "$@"
}

with_stack_check() { with_heaptag HEAPTAG_CHECK_STACKS=1 "$@"; }

line() {
    printf '%-8s %-12s %14s %14s %10s  %s\n' "$@"
}

compare_with_dhat() {
    local name=$1 key
    shift
    run_once dhat "$@"
    local -A dhat
    for key in allocs:tbk alloc_bytes:tb peak_bytes:gb; do
        dhat[${key%:*}]=$(jq "[.pps[].${key#*:}] | add" "$traces/dhat.json")
    done
    run_once heaptag "$@"
    for key in allocs alloc_bytes peak_bytes; do
        local ours percent judged
        ours=$(last_snapshot ".$key")
        percent=$(calculate "100 * ($ours / ${dhat[$key]} - 1)")
        if [ "$name $key" = 'churn-2 peak_bytes' ]; then
            judged='(not compared: valgrind runs one thread at a time)'
        else
            judged=$(verdict "$name: $key within 0.1% of DHAT" "($percent) ^ 2 <= 0.1 ^ 2")
        fi
        line "$name" "$key" "$ours" "${dhat[$key]}" "$(printf '%+.4f%%' "$percent")" "$judged"
    done
}

check_stacks() {
    local name=$1 stacks differences
    shift
    run_once stack_check "$@"
    stacks=$(last_snapshot '.stack_check.stacks // 0')
    differences=$(last_snapshot '.stack_check.differences // 0')
    printf '%-8s %10d stacks, %d differ from libunwind  %s\n' "$name" "$stacks" "$differences" \
        "$(verdict "$name: every stack as libunwind has it" "$stacks > 0 && $differences == 0")"
}

ONLY=${ONLY:-sqlite python lua jq churn-1 churn-2}
line workload figure heaptag DHAT difference ''
for_each_workload compare_with_dhat
echo
for_each_workload check_stacks
