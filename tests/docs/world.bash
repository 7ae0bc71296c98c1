#!/bin/bash
# What the docs' commands take for granted: files, traces and running servers. Servers listen on a
# socket in the page's folder, and a page can find only the processes that it started.
: "${project:?}"
PATH=$PATH:$project/build/packages/usr/bin:$project/build/packages/usr/sbin

patiently() {
    for _ in {1..400}; do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 0.05
    done
    "$@"
}

pidof() {
    if [ "$1" = redis-server ]; then redis-cli ping >/dev/null; fi
    patiently pgrep --pgroup 0 --exact "$1"
    local pid
    pid=$(pgrep --pgroup 0 --newest --exact "$1")
    # It has started once it holds a megabyte.
    if [ "$1" = leaky ]; then patiently grep -Eq '^RssAnon:\s+[0-9]{4}' "/proc/$pid/status"; fi
    echo "$pid"
}

curl() {
    patiently test -S shop.sock
    command curl "$@"
}

redis-cli() {
    patiently env redis-cli -s redis.sock ping </dev/null
    command redis-cli -s redis.sock "$@"
}

redis-benchmark() {
    redis-cli ping >/dev/null
    command redis-benchmark -s redis.sock "$@"
}

go() {
    [ "$1 $2" = 'tool pprof' ]
    env "$project/build/tests/pprof" "${@:3}"
}

# Only for files: the targets that test, install or package have tests of their own.
make() {
    [[ ${1-build/} == build/* ]] || { echo "'make $*' belongs in a console block" >&2 && return 1; }
    command make -s -C "$project" "$@"
}

given_files() {
    ln -s "$project/build" "$project/tools" "$project/docs" .
    cp --update "$project"/tools/rules/*.rules .
    printf '%s\n' 'port 0' 'unixsocket redis.sock' 'save ""' >redis.conf
    echo "[$(seq -s , 20000)]" >big.json
    echo 'print(len([str(i) for i in range(20000)]))' >app.py
}

# A running redis, with requests, and with snapshots 1 and 2 around some growth. It writes to $1.
given_redis() {
    heaptag run --quiet --out "$1" --rules redis.rules --rule 'request processCommand' \
        -- redis-server redis.conf &
    heaptag snapshot "$(pidof redis-server)"
    seq 500 | sed 's/.*/ZADD board & player:&/' | redis-cli
    heaptag snapshot "$(pidof redis-server)"
}

# The same, finished.
given_trace() {
    given_redis "$1"
    redis-cli shutdown
    wait $!
}

# By the name of the page.
prepare_for() {
    given_files
    case $1 in
    attach | leaks)
        # Without the right to trace a process, there is nothing to try.
        [ $UID = 0 ] || ! grep -sq '[1-3]' /proc/sys/kernel/yama/ptrace_scope || exit 0
        ;;
    export)
        given_trace heaptag.out
        cp -R heaptag.out shop-traces
        export TEXTFILE_DIRECTORY=.
        ;;
    top) given_redis heaptag.out ;;
    leaving-it-on | memory | names | page | usage) given_trace heaptag.out ;;
    esac
}
