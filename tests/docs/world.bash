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
    pgrep --pgroup 0 --newest --exact "$1"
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
    cp --update "$project"/tools/rules/*.rules "$project/tools/workloads/orders.sql" .
    printf '%s\n' 'port 0' 'unixsocket redis.sock' 'save ""' >redis.conf
    echo "[$(seq -s , 20000)]" >big.json
    echo 'print(len([str(i) for i in range(20000)]))' >app.py
    printf '%s\n' 'import sqlite3, sys' 'db = sqlite3.connect(":memory:")' \
        'db.executescript(open(sys.argv[1]).read())' 'db.close()' >run_sql.py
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

given_memcached() {
    heaptag run --quiet --out memcached.out -- memcached -s memcached.sock -u root &
    patiently test -S memcached.sock
}

given_two_runs() {
    heaptag run --quiet --out before.out -- jq length big.json
    heaptag run --quiet --out after.out -- jq length big.json
}

# By the name of the page.
prepare_for() {
    given_files
    case $1 in
    README | hooks | install | growth | peak | requests) ;;
    budgets)
        heaptag run --quiet --out main.out -- build/fixtures/formats/known finished
        cp -R main.out branch.out
        ;;
    export)
        given_trace heaptag.out
        cp -R heaptag.out shop-traces
        export TEXTFILE_DIRECTORY=.
        ;;
    top) given_redis heaptag.out ;;
    usage)
        given_trace heaptag.out
        given_two_runs
        given_memcached
        ;;
    *) given_trace heaptag.out ;;
    esac
}
