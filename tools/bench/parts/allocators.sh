# shellcheck shell=bash
# What heaptag adds to a malloc and free pair where the allocator is linked in, against the same
# allocator as a shared library.

pairs=20000000

build_churn() {
    local name=$1
    shift
    cc -O2 -pthread tools/workloads/churn.c "$@" -o "${work:?}/$name" || die "could not link $name"
}

# instructions PROGRAM PAIRS [NAME=VALUE]...
instructions() {
    local program=$1 count=$2
    shift 2
    rm -rf "${traces:?}"
    env HEAPTAG_OUT="$traces" "$@" valgrind --tool=callgrind --callgrind-out-file=/dev/null \
        "$work/$program" 1 "$count" 2>&1 | sed -n 's/.*Collected : //p'
}

added_instructions() {
    local native=$(($(instructions "$1" 400000) - $(instructions "$1" 200000)))
    local fewer more
    fewer=$(instructions "$1" 200000 LD_PRELOAD="${library:?}")
    more=$(instructions "$1" 400000 LD_PRELOAD="$library")
    echo $(((more - fewer - native) / 200000))
}

# An allocator that was not hooked would seem very fast.
counted() {
    [ "$(build/heaptag report "$traces" --json | jq '[.processes[].allocs] | max')" -ge "$1" ] ||
        die "heaptag did not count the linked-in allocator"
}

with_shared_native() { with_native "$work/shared" 1 $pairs; }
with_shared() { with_heaptag "$work/shared" 1 $pairs; }
with_linked_native() { with_native "$work/linked" 1 $pairs; }
with_linked() { with_heaptag "$work/linked" 1 $pairs; }

# compare NAME SHARED_LIBRARY STATIC_LIBRARY
compare() {
    build_churn shared "-l$2"
    build_churn linked "-l:$3" -lstdc++ -lm
    local shared linked
    shared=$(added_instructions shared)
    linked=$(added_instructions linked)
    counted 400000
    echo "$1, instructions added for a pair: $shared shared, $linked linked in"
    interleave 'shared_native shared linked_native linked'
    counted $pairs
    at_most times "$1, added time for a pair, linked in against shared" 1.5 \
        '(t[4] - t[3]) / (t[2] - t[1])' shared_native shared linked_native linked
}

compare jemalloc jemalloc libjemalloc_pic.a
compare tcmalloc tcmalloc_minimal libtcmalloc_minimal.a
