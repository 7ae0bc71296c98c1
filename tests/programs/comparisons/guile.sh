# shellcheck shell=sh
# Guile, which exits while its collector stops the world and other threads are inside malloc.
# traces: guile
[ "$QUICK" ] && runs=20 || runs=100
for run in $(seq "$runs"); do
    printf '%s: ' "$run"
    timeout -s KILL 20 env LD_PRELOAD="$LIBRARY" guile --no-auto-compile "$INPUTS/threads.scm"
done
