/* named_stacks COUNT: keeps a block from each of COUNT stacks that differ by the names in them, so
 * that a flame graph can merge none. Each ends in five calls that it shares with no other. */
#include <stdlib.h>

#include "preload/heaptag.h"

enum { FUNCTIONS = 10, OWN_CALLS = 5 };

static void descend(size_t digits, int depth);
static void *volatile latest;
static size_t block_size;

#define STEP(name)                                                      \
    __attribute__((noipa)) static void name(size_t digits, int depth) { \
        descend(digits, depth);                                         \
        __asm__ volatile(""); /* no tail call */                        \
    }
STEP(accept_job);
STEP(build_index);
STEP(check_types);
STEP(decode);
STEP(expand);
STEP(fold);
STEP(gather);
STEP(hash_keys);
STEP(intern);
STEP(join_rows);

static void descend(size_t digits, int depth) {
    static void (*const steps[FUNCTIONS])(size_t, int) = {
        accept_job, build_index, check_types, decode, expand,
        fold,       gather,      hash_keys,   intern, join_rows};
    if (depth)
        steps[digits % FUNCTIONS](digits / FUNCTIONS, depth - 1);
    else
        latest = malloc(block_size);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    size_t count = strtoull(argv[1], NULL, 10);
    int depth = OWN_CALLS;
    for (size_t reach = 1; reach < count; reach *= FUNCTIONS) depth++;
    for (size_t i = 0; i < count; i++) {
        if (i == count / 2) heaptag_snapshot("half");
        block_size = 16 + i % 997;
        descend(i, depth);
    }
    return 0;
}
