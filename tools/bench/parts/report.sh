# shellcheck shell=bash
# The command's speed: against heaptrack_print on the python workload, and on a million stacks.

work=${work:?}

line() {
    printf '%-44s %18s %8s  %s\n' "$@"
}

with_report() { metered build/heaptag report "$work/python"; }
with_heaptrack_print() { metered heaptrack_print "$work"/heaptracked/heaptrack.*; }

against_heaptrack() {
    shift
    run_once heaptag "$@"
    mv "${traces:?}" "$work/python"
    run_once heaptrack "$@"
    mv "$traces" "$work/heaptracked"
    interleave 'report heaptrack_print'
    local variant ratio
    for variant in heaptrack_print report; do
        line "python: $variant" "$(median_and_spread 't[1]' $variant)" "$(median 'int(m[1])' $variant)" ''
    done
    ratio=$(median 't[1] / t[2]' report heaptrack_print)
    line 'python: report / heaptrack_print' "$(median_and_spread 't[1] / t[2]' report heaptrack_print)" '' \
        "$(verdict "python: a report no slower than heaptrack_print's" "$ratio <= 1")"
}

# on_a_million COMMAND FLAG...
on_a_million() {
    local command=$1
    shift
    interleave native build/heaptag "$command" "$work/million" "$@"
    line "a million stacks: $command ${*:1:2}" "$(median_and_spread 't[1]' native)" "$(median 'int(m[1])' native)" \
        "$(verdict "a million stacks: $command $* in 5 s and 1 GB" \
            "$(median 't[1]' native) <= 5 && $(median 'm[1]' native) <= 1024")"
}

line job seconds MB ''
if [[ -z ${ONLY:-} || " $ONLY " == *" python "* ]]; then ONLY=python for_each_workload against_heaptrack; fi
if [[ -z ${ONLY:-} || " $ONLY " == *" stacks "* ]]; then
    run_once heaptag HEAPTAG_STACK_MEMORY=64GB build/workloads/scale stacks 1000000
    mv "$traces" "$work/million"
    stacks=$(build/heaptag report "$work/million" --by stack --top 1 | sed -n 's/.* other  \(.*\) more$/\1/p' | tr -d ,)
    [ "${stacks:-0}" -ge 999999 ] || die "the trace has only ${stacks:-0} stacks"
    on_a_million report
    on_a_million report --by stack
    on_a_million export --format pprof -o "$work/million.pb.gz"
fi
