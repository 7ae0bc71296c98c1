/* What a command's TRACE argument stands for: the one process that the answer is about and, for a
 * folder, a line on each process of its run. */
#pragma once

#include "report/query/query.h"
#include "report/query/roster.h"

/* One process image, at its last snapshot. */
struct member {
    struct trace_header header;
    const char *path;
    struct counts heap;
    int64_t inherited_bytes;
    enum fate fate;
    int signal;
    size_t depth; /* in the tree */
};

struct subject {
    struct profile *profile;
    ARRAY(struct member) members; /* a parent, then its children; empty but for a folder */
    struct table tags;            /* across the members */
    size_t other_traces;          /* in the folder, of other runs */
    bool by_peak;                 /* the process was chosen as the largest of several */
};

/* Without a pid, the process is the one with the largest peak. Free the subject whether or not this
 * succeeds. */
bool subject_open(struct subject *subject, const struct selection *selection,
                  struct failure *failure);
void subject_free(struct subject *subject);
