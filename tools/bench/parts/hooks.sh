# shellcheck shell=bash
# What a hook on a named function costs: for one call, beside uftrace; and to redis's throughput.

work=${work:?} traces=${traces:?} runs=${runs:?}
calls=2000000
commands=200000
redis_server=$(PATH=$PWD/build/packages/usr/bin:$PATH command -v redis-server)

# with_rule RULE COMMAND...
with_rule() {
    echo "$1" >"$work/rules"
    with_heaptag HEAPTAG_RULES="$work/rules" "${@:2}"
}

with_hook() { with_rule 'span mix' "$@"; }
with_two_hooks() { with_rule $'span mix\nspan stir' "$@" alternate; }
with_no_copying_hook() { with_native "$@" indexing; }
with_copying_hook() { with_rule 'span pick' "$@" indexing; }
with_request() { with_rule 'request processCommand' "$@"; }
with_uftrace() { metered uftrace record -d "$traces/uftrace" --no-libcall --no-event -P '^mix$' "$@"; }

# The workload times its own calls, so start-up is left out.
time_calls() {
    run_once "$1" build/workloads/calls $calls
    add_sample "$1-call" "$(tail -n 1 "$work/output")"
}

# counted JQ_FILTER EXPECTED: a hook that counts nothing would be very fast.
counted() {
    [ "$(build/heaptag report "$traces" --json | jq "$1")" -ge "$2" ] || die "the hook missed calls"
}

# time_redis VARIANT: adds the requests a second that redis-benchmark gets.
time_redis() {
    local socket=$work/redis.sock server tries rate
    rm -rf "$traces"
    "with_$1" "$redis_server" --port 0 --unixsocket "$socket" --save '' --dir "$work" >"$work/output" 2>&1 &
    server=$!
    for ((tries = 0; tries < 200; tries++)); do
        redis-cli -s "$socket" ping >/dev/null 2>&1 && break
        sleep 0.05
    done
    rate=$(redis-benchmark -s "$socket" -t set,get -n $((commands / 2)) --csv |
        awk -F'"' 'NR > 1 { seconds += 1 / $4 } END { printf "%.0f", (NR - 1) / seconds }') || true
    redis-cli -s "$socket" shutdown nosave || die "redis failed with $1: $(tail -n 5 "$work/output")"
    wait $server
    add_sample "$1-redis" "$rate"
}

rm -f "$work"/samples.*
for ((round = 0; round < runs; round++)); do
    time_calls native
    time_calls hook
    counted '.entries[] | select(.name == "mix") | .count' $calls
    time_calls two_hooks
    counted '.entries[] | select(.name == "stir") | .count' $((calls / 2))
    time_calls no_copying_hook
    time_calls copying_hook
    counted '.entries[] | select(.name == "pick") | .count' $calls
    time_calls uftrace
    time_redis native
    time_redis request
    counted .requests.count $commands
done

added=('t[2] - t[1]' native-call hook-call)
kept=('t[2] / t[1]' native-redis request-redis)
echo "Median (least-most)."
echo "ns added to a call by a span rule, at most 50:   $(median_and_spread "${added[@]}")" \
    "$(verdict 'a hooked call adds at most 50 ns' "$(median "${added[@]}") <= 50")"
echo "ns added when two hooked functions alternate:    $(median_and_spread 't[2] - t[1]' native-call two_hooks-call)"
echo "ns added to a function that indexes its stack:   $(median_and_spread 't[2] - t[1]' no_copying_hook-call copying_hook-call)"
echo "ns added to a call by uftrace:                   $(median_and_spread 't[2] - t[1]' native-call uftrace-call)"
echo "redis-benchmark, native requests a second:       $(median 'int(t[1])' native-redis)"
echo "kept with request processCommand, at least 0.85: $(median_and_spread "${kept[@]}")" \
    "$(verdict 'redis keeps 85% of its throughput' "$(median "${kept[@]}") >= 0.85")"
