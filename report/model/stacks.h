/* A trace's stacks and cells, parsed on demand. Whatever the file held, every id here is in range
 * and a node's parent is less than the node, so users need no checks of their own. What had to be
 * dropped for that is recorded as a limit. */
#pragma once

#include "report/model/trace.h"

struct call {
    uint64_t address, function;
    uint32_t module;
    /* An interpreted call has these instead of addresses, and its module is the interpreter. */
    int line;
    const char *name, *file, *short_file;
};

struct node {
    uint32_t parent, call;
    /* `parent` passes over an interpreter's own calls between two others. This one doesn't. */
    uint32_t true_parent;
    bool in_script; /* its call or an outer one is interpreted */
};

struct stacks {
    ARRAY(struct module) modules;
    ARRAY(struct call) calls;
    ARRAY(struct node) nodes; /* node 0 is the empty stack */
};

void stacks_load(struct stacks *stacks, const struct trace *trace, struct limits *limits);
void stacks_free(struct stacks *stacks);

/* Whether a call of the stack has no unwind information, and its caller was found by the frame
 * pointer.
 */
bool stack_follows_frame_pointers(const struct stacks *stacks, uint32_t node);

/* Appends every cell as it stood at the snapshot. */
void cells_load(struct cells *cells, const struct trace *trace, const struct stacks *stacks,
                const struct snapshot *snapshot, struct limits *limits);

/* NULL for no tag. */
const char *trace_tag_name(const struct trace *trace, uint32_t id);
