# shellcheck shell=bash
# The programs that the benchmarks run. To add one, add its name and its case.

export PYTHONMALLOC=malloc PYTHONHASHSEED=0
workloads=(sqlite python lua jq compile churn-1 churn-2)

# for_each_workload FUNCTION: calls FUNCTION NAME COMMAND... for each that ONLY allows.
for_each_workload() {
    local name from=tools/workloads
    for name in ${ONLY:-${workloads[*]}}; do
        case $name in
        sqlite) "$1" "$name" /usr/bin/sqlite3 :memory: ".read $from/orders.sql" ;;
        python) "$1" "$name" /usr/bin/python3 $from/records.py ;;
        lua) "$1" "$name" /usr/bin/lua5.4 $from/trees.lua ;;
        jq) "$1" "$name" /usr/bin/jq -n -f $from/groups.jq ;;
        compile) "$1" "$name" clang++ -O1 -c $from/compile.cpp -o /dev/null ;;
        churn-[12]) "$1" "$name" build/workloads/churn "${name#churn-}" 10000000 ;;
        *) die "no workload '$name'; there are: ${workloads[*]}" ;;
        esac
    done
}
