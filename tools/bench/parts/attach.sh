# shellcheck shell=bash
# The longest that an attach and a detach hold a thread up.

attach_and_detach() {
    local pid=$1
    shift
    rm -rf "${traces:?}"
    { build/heaptag attach "$pid" --out "$traces" "$@" && build/heaptag detach "$pid"; } 2>&1 |
        sed -n 's/.*longest pause was \([0-9.]*\) ms.*/\1/p' | sort -g | tail -n 1 | grep . ||
        die "could not attach to $pid"
}

# Each gives one round's longest pause in ms, in a new process. The first is the program's own reading.
busy_loop() {
    build/workloads/pauses >"${work:?}/gap" &
    sleep 0.1
    attach_and_detach $! >/dev/null
    kill $! && wait $! && cat "$work/gap"
}

redis_under_load() {
    local server client
    build/packages/usr/bin/redis-server --port 0 --unixsocket "$work/redis.sock" --save '' >/dev/null &
    server=$!
    until [ -S "$work/redis.sock" ]; do sleep 0.05; done
    redis-benchmark -s "$work/redis.sock" -t set -r 1000000 -c 4 -n 1000000000 -q >/dev/null &
    client=$!
    sleep 0.3
    attach_and_detach $server "$@"
    kill $client $server
    wait $client $server || true
}

redis_with_a_hook() {
    redis_under_load --rule 'request processCommand'
}

rm -f "$work"/samples.*
for case in busy_loop redis_under_load redis_with_a_hook; do
    for ((round = 0; round < ${runs:?}; round++)); do add_sample $case "$($case)"; done
    echo "$case: $(median_and_spread 't[1]' $case) ms, the longest at most 50" \
        "$(verdict "attach, $case" "$(per_round 't[1]' $case | tail -n 1) <= 50")"
done
