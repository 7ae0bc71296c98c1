# shellcheck shell=bash
# The report page in headless Chromium: with 100,000 stacks it must open in 2 s.

tools/deps.sh browser
make -s page page-tools

line() {
    printf '%8s %8s %8s %18s %7s %9s %10s  %s\n' "$@"
}

# open_page STACKS
open_page() {
    local stacks=$1 page=${work:?}/page.html started writing found round step
    run_once heaptag HEAPTAG_STACK_MEMORY=64GB build/workloads/named_stacks "$stacks"
    found=$(build/heaptag report "${traces:?}" --by stack --json | jq '.stacks | length')
    started=$EPOCHREALTIME
    build/heaptag report "$traces" --html "$page"
    writing=$(calculate "$EPOCHREALTIME - $started")
    rm -f "$work"/samples.*
    for ((round = 0; round < ${runs:?}; round++)); do
        node tools/bench/open_page.mjs "$page" >"$work/seconds"
        read -ra seconds <"$work/seconds"
        for step in 0 1 2 3; do add_sample $step "${seconds[step]:-}"; done
    done
    line "$found" "$(printf %.2f "$writing")" "$(printf %.1f "$(calculate "$(wc -c <"$page") / 2 ^ 20")")" \
        "$(median_and_spread 't[1]' 0)" "$(median 't[1]' 1)" "$(median 't[1]' 2)" "$(median 't[1]' 3)" \
        "$(verdict "the page opens in 2 s with $stacks stacks" "$found >= $stacks && $(median 't[1]' 0) <= 2")"
}

line stacks 'write s' 'page MB' 'open s' 'zoom s' 'search s' 'measure s' ''
open_page 1000
open_page 100000
