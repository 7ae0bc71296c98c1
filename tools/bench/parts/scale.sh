# shellcheck shell=bash
# Each job at a usual size and at ten times that: heaptag's time and memory must grow no faster than
# the job. The bound of 12.5 is ten times, and a quarter more for a noisy machine.

line() {
    printf '%-10s %11s %9s %10s %10s %11s %7s %7s  %s\n' "$@"
}

with_small_native() { with_native "$1" "$2" $(($3 / 10)); }
with_small_heaptag() { with_heaptag "$1" "$2" $(($3 / 10)); }

# scale JOB SIZE FIGURE: the trace's FIGURE, a jq filter, must show the whole job.
scale() {
    local job=$1 size=$2 figure=$3 time memory
    [[ -z ${ONLY:-} || " $ONLY " == *" $job "* ]] || return 0
    interleave 'small_native small_heaptag native heaptag' build/workloads/scale "$job" "$size"
    time=$(median 't[2] / t[1]' small_heaptag heaptag)
    memory=$(median '(m[4] - m[3]) / (m[2] - m[1])' small_native small_heaptag native heaptag)
    line "$job" "$size" "$(printf %.2f "$(median 't[1]' native)")" "$(printf %.2f "$(median 't[1]' heaptag)")" \
        "$(median 'int(m[1])' native)" "$(median 'int(m[1])' heaptag)" \
        "$(printf %.1f "$time")" "$(printf %.1f "$memory")" \
        "$(verdict "$job: whole, and growing no faster than the job" \
            "$time <= 12.5 && $memory <= 12.5 && $(last_snapshot "$figure") >= $size")"
}

echo "The last two figures are heaptag's time and added memory against a job a tenth the size."
line job size 'native s' 'heaptag s' 'native MB' 'heaptag MB' time memory ''
scale blocks 50000000 .live_blocks
scale threads 100000 '[.threads[].count] | add'
HEAPTAG_STACK_MEMORY=64GB scale stacks 5000000 .live_blocks
scale bytes $((8 << 30)) .live_bytes
scale snapshots 1000 .seq
