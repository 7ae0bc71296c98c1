# shellcheck shell=bash
# A scan of a running process: how long the program stands still, by its own clock; and the command's
# time and memory, for 10 million blocks in 1 GB and for a tenth of that.

rm -f "${work:?}"/samples.*
for ((round = 0; round < ${runs:?}; round++)); do
    for blocks in 1000000 10000000; do
        rm -rf "$work/held" "$work/said"
        HEAPTAG_OUT="$work/held" LD_PRELOAD="${library:?}" build/workloads/holdings "$blocks" >"$work/said" &
        program=$!
        until [ -s "$work/said" ]; do
            kill -0 "$program" || die "holdings $blocks failed"
            sleep 0.1
        done
        run_once native build/heaptag leaks "$program" --json
        kill "$program"
        wait "$program"
        [ "$(jq .lost.blocks "$work/output")" -ge $((blocks / 100 - 4)) ] || die "the scan missed lost blocks"
        tail -n 1 "$work/samples.native" >>"$work/samples.scan_$blocks"
        add_sample "pause_$blocks" "$(tail -n 1 "$work/said")"
    done
done

at_most ms 'The pause, for 10 million blocks' 100 't[1]' pause_10000000
at_most s 'The answer' 10 't[1]' scan_10000000
at_most B "The command's memory for each block" 64 'm[1] * 1048576 / 1e7' scan_10000000
at_most times 'The time, over that for a tenth of the blocks' 12.5 't[2] / t[1]' scan_1000000 scan_10000000
