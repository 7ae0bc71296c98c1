# shellcheck shell=bash
# What a scope, a hostcall and a request add, and what heaptag.h costs without the preload. The
# workload times itself, so its samples are nanoseconds for a turn of its loop.

rm -f "${work:?}"/samples.*
for ((round = 0; round < ${runs:?}; round++)); do
    for job in empty scope hostcall request lock; do
        for variant in native heaptag; do
            rm -rf "${traces:?}"
            add_sample "${job}_$variant" "$("with_$variant" build/workloads/scopes "$job" </dev/null)"
        done
    done
    for job in scope hostcall; do
        for variant in native heaptag; do
            rm -rf "${traces:?}"
            add_sample "listed_${job}_$variant" "$("with_$variant" build/workloads/scopes "$job" listed </dev/null)"
        done
    done
done

at_most ns 'Added by a scope' 40 't[2] - t[1]' scope_native scope_heaptag
at_most ns 'Added to a hostcall' 40 't[2] - t[1]' hostcall_native hostcall_heaptag
at_most ns 'Added by a scope that a frame and a request list' 40 't[2] - t[1]' \
    listed_scope_native listed_scope_heaptag
at_most ns 'Added to a hostcall that they list' 40 't[2] - t[1]' \
    listed_hostcall_native listed_hostcall_heaptag
at_most ns 'Added to an uncontended lock' 5 't[2] - t[1]' lock_native lock_heaptag
at_most ns 'A call of the API without the preload' 1 '(t[2] - t[1]) / 2' empty_native scope_native
echo "Added by a request: $(median_and_spread 't[2] - t[1]' request_native request_heaptag) ns"
