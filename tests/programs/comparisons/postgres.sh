# shellcheck shell=sh
# PostgreSQL under pgbench, with a parallel query, and recovery after a backend is killed. Its
# processes wake each other with SIGUSR1, which is also heaptag's snapshot signal.
# traces: postgres initdb pgbench psql
for folder in "$PACKAGES"/usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done
export PGDATA="$PWD/data" PGHOST=127.0.0.1 PGUSER=guest PGDATABASE=postgres

pg() {
    as_guest env LD_PRELOAD="$LIBRARY" "$@"
}

bench() {
    pg pgbench --random-seed 1 --no-vacuum "$@" >bench.txt
    grep '^number of' bench.txt
}

totals() {
    pg psql -XAt -c 'set parallel_setup_cost = 0; set min_parallel_table_scan_size = 0' \
        -c 'select count(*), sum(abalance) from pgbench_accounts' \
        -c 'select count(*), sum(delta) from pgbench_history'
}

pg initdb --auth trust --no-sync >&2
pg pg_ctl start -w -o "-k $PWD -h 127.0.0.1" >&2
pg pgbench --initialize --quiet
[ "$QUICK" ] && transactions=100 || transactions=2000
bench --client 4 --jobs 2 --transactions "$transactions"
bench --client 2 --transactions 20 --connect --protocol prepared
totals
pg psql -XAt -c 'select 1 / 0' || echo "status $?"
# shellcheck disable=SC2016 # the server's shell expands it
pg psql -XAt -c "copy (select) to program 'kill -KILL \$PPID'" || echo "status $?"
for _ in $(seq 300); do
    sleep 0.2
    if pg pg_isready -q; then break; fi
done
totals
pg pg_ctl stop -w >&2
