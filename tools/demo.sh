#!/bin/sh
# What grew in a running redis? Starts Debian's own stripped redis-server on a private socket, takes
# a snapshot, loads it, takes another, and asks heaptag for the difference.
set -eu
cd "$(dirname "$0")/.."
out=build/demo
private=$(mktemp -d)
server=''
trap '[ -z "$server" ] || kill "$server" 2>/dev/null; rm -rf "$private"' EXIT
trap 'exit 130' INT TERM

redis() {
    redis-cli -s "$private/socket" "$@"
}

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

wait_until() {
    for _ in $(seq 200); do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 0.05
    done
    echo "demo: gave up waiting for: $*" >&2
    cat "$private/log" >&2
    exit 1
}

snapshot() {
    show kill -USR1 "$server"
    wait_until grep -Eq "\"to\": ?$1[,}]" "$out/redis-server.$server.jsonl"
}

rm -rf "$out"
echo "\$ HEAPTAG_OUT=$out HEAPTAG_RULES=tools/rules/redis.rules LD_PRELOAD=\$PWD/build/libheaptag.so redis-server ... &"
# LD_PRELOAD can't hold a space, which the project's path may.
ln -s "$PWD/build/libheaptag.so" "$private"
HEAPTAG_OUT=$out HEAPTAG_RULES=tools/rules/redis.rules LD_PRELOAD=$private/libheaptag.so \
    "$(PATH=$PWD/build/packages/usr/bin:$PATH command -v redis-server)" \
    --port 0 --unixsocket "$private/socket" --dir "$private" --save '' >"$private/log" 2>&1 &
server=$!
wait_until redis ping

# Some data of each other type is there already, and has been saved.
printf '%s\n' 'HSET user name ann' 'RPUSH queue job' 'SADD seen ann' 'XADD log * event start' |
    redis >/dev/null
redis save >/dev/null

snapshot 1
printf '\nLoading 60,000 sorted-set members and 3,000 strings.\n'
awk 'BEGIN {
    for (i = 0; i < 60000; i++) printf "ZADD board:%d %d player:%d\r\n", i % 20, i * 7919 % 10007, i
    for (i = 0; i < 3000; i++) printf "SET session:%d token-%d\r\n", i, i
}' | redis --pipe >/dev/null
snapshot 2

redis shutdown nosave
wait "$server"
server=''
show build/heaptag diff "$out" --from 1 --to 2
printf '\nThe trace is in %s. Next, try: build/heaptag report %s --at 2\n' "$out" "$out"
