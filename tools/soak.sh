#!/bin/bash
# soak.sh MINUTES: leaves heaptag on redis and on a server that forks for each connection. Each second
# both get requests, a snapshot and an export, and ended processes are pruned. It fails unless every
# export has the client's totals, and disk, heaptag's memory and the time of an export level off.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/.."

die() {
    echo "soak: $*" >&2
    exit 1
}

minutes=${1:-}
[[ $minutes =~ ^[1-9][0-9]*$ ]] || die "MINUTES takes a whole number, 1 or more"
heaptag=$PWD/build/heaptag
forking=$PWD/build/workloads/forking
redis=$(PATH=$PWD/build/packages/usr/bin:$PATH command -v redis-server) || die "no redis-server"
# The traces reach their cap, and the folder its size, in the first third of the run.
cap_kb=$((minutes < 2 ? 64 : minutes > 40 ? 1280 : 32 * minutes))
cap=${cap_kb}KB
keep=$((cap_kb + 300))KB

work=$(mktemp -d)
servers=()
finish() {
    local status=$?
    ((${#servers[@]} == 0)) || kill "${servers[@]}" || true
    wait
    if ((status)); then echo "soak: its files are kept in $work" >&2; else rm -rf "$work"; fi
}
trap finish EXIT
cd "$work"

# Redis takes its own snapshots, and is pruned by `prune`. The other has the command's, and --keep.
"$heaptag" run --quiet --out redis --trace-max "$cap" --snapshot-every 1s --rule 'endpoint setCommand' \
    -- "$redis" --port 0 --unixsocket redis.sock --save '' >redis.log &
servers+=($!)
"$heaptag" run --quiet --out forking --trace-max "$cap" --keep "$keep" -- "$forking" serve forking.sock &
servers+=($!)
for ((tries = 0; tries < 100; tries++)); do
    [[ -S redis.sock && -S forking.sock ]] && break
    sleep 0.1
done

# metric FILE PATTERN: the sum of the series that match.
metric() {
    awk -v pattern="^heaptag_$2" '$0 ~ pattern { sum += $NF } END { printf "%.0f", sum }' "$1"
}

expect() {
    local counted
    counted=$(metric "$1.prom" "$2")
    ((counted == $3)) || die "after $SECONDS s, $2 is $counted, and the client's is $3"
}

# Exports a folder, and adds a row of figures: seconds, KB on disk, KB of memory, ms of CPU.
sample() {
    local TIMEFORMAT='%3U %3S' user system
    { time "$heaptag" export "$1" --format prometheus --quiet -o "$1.prom" 2>&3; } 3>&2 2>spent
    read -r user system <spent
    echo "$SECONDS $({ du -sk "$1" 2>/dev/null || true; } | cut -f1)" \
        "$(($(metric "$1.prom" 'resident_bytes.*part="own"') / 1024))" \
        "$((10#${user/./} + 10#${system/./}))" >>"$1.samples"
}

sets=0 connections=0 bytes=0
SECONDS=0
for ((round = 1; SECONDS < 60 * minutes; round++)); do
    sleep 1 &
    pause=$!
    for ((i = 0; i < 200; i++)); do
        printf 'SET key:%d %0*d\r\n' $((sets++ % 2000)) $((RANDOM % 300 + 1)) 0
    done >commands
    ((round % 10)) || printf 'BGSAVE SCHEDULE\r\n' >>commands
    redis-cli -s redis.sock --pipe <commands >replies || die "redis: $(cat replies)"
    sizes=()
    for ((i = 0; i < 5; i++, connections++)); do
        sizes+=($((RANDOM + 1)))
        bytes=$((bytes + sizes[i]))
    done
    "$forking" ask forking.sock "${sizes[@]}"
    "$heaptag" snapshot forking >/dev/null
    ((round % 5)) || "$heaptag" prune redis --keep 0 >/dev/null
    ((round % 10)) || "$heaptag" export redis --format pprof --quiet -o redis.pprof

    sample redis
    sample forking
    expect redis 'entry_calls_total.*"setCommand"' "$sets"
    expect forking 'tag_allocations_total.*tag="accepted"' "$connections"
    expect forking 'tag_allocations_total.*tag="session"' "$connections"
    expect forking 'tag_allocated_bytes_total.*tag="session"' "$bytes"
    wait "$pause"
done
echo "All $((round - 1)) exports had the client's totals: $sets SETs, $connections connections, $bytes bytes."

# A figure that grew steadily from nothing would be 1.5 times as high in the last third as in the
# second. Thinning makes a saw, so sizes are compared by their highest. Times are compared by their
# mean, with 2 ms for the clock's tick.
level=true
for server in redis forking; do
    for limit in trace_thinned pruned; do
        grep -q "^heaptag_limit.*\"$limit\"" "$server.prom" || die "$server never met the limit $limit"
    done
    awk -v server="$server" -v whole="$SECONDS" '
        function judge(what, figure, most,    level) {
            level = figure[1] > 0 && figure[2] <= most
            printf "%-8s %-30s %9.1f %9.1f %9.1f  %s\n", server, what, figure[0], figure[1], figure[2],
                level ? "level" : "NOT LEVEL"
            failed += !level
        }
        {
            third = int(3 * $1 / (whole + 1))
            if ($2 > disk[third]) disk[third] = $2
            if ($3 > memory[third]) memory[third] = $3
            export[third] += ($4 - export[third]) / ++count[third]
        }
        END {
            if (server == "redis") printf "%-39s %9s %9s %9s\n", "Third of the run", "first", "second", "last"
            judge("disk, highest (KB)", disk, 1.15 * disk[1])
            judge("heaptag'\''s memory, highest (KB)", memory, 1.1 * memory[1])
            judge("export, mean CPU (ms)", export, 1.3 * export[1] + 2)
            exit failed
        }' "$server.samples" || level=false
done
$level || die "a figure did not level off"
