#include "report/answers/subject.h"

static void add_member(struct subject *subject, struct profile *profile) {
    const struct trace *trace = &profile->trace;
    struct moment moment = moment_at(profile, trace_last(trace));
    *array_add(&subject->members) =
        (struct member){.header = trace->header,
                        .path = trace->path,
                        .heap = moment.heap,
                        .inherited_bytes = moment.snapshot->inherited.bytes,
                        .fate = trace->fate,
                        .signal = trace->signal};
    query_add(&subject->tags, &(struct query){.keys = KEY(BY_TAG)}, &moment, 1);
    moment_free(&moment);
}

/* An image hangs under the one that it replaced by exec, or else under its parent's latest. Members
 * come in the order that they started, so a parent is always before its children. */
static void arrange_tree(struct subject *subject) {
    size_t count = subject->members.count;
    /* Index 0 is above every root, and member i is i + 1. */
    struct branch {
        size_t parent, size, next_position;
    } *branches = xcalloc(count + 1, sizeof *branches);
    struct map latest = {0};
    for (size_t i = 1; i <= count; i++) {
        struct member *member = &subject->members.rows[i - 1];
        size_t parent = member->header.forked ? 0 : map_get(&latest, (uint64_t)member->header.pid);
        if (!parent) parent = map_get(&latest, (uint64_t)member->header.ppid);
        if (parent) member->depth = subject->members.rows[parent - 1].depth + 1;
        branches[i].parent = parent;
        *map_slot(&latest, (uint64_t)member->header.pid) = (uint32_t)i;
    }
    for (size_t i = count; i; i--) branches[branches[i].parent].size += ++branches[i].size;

    struct member *arranged = xcalloc(count, sizeof *arranged);
    for (size_t i = 1; i <= count; i++) {
        size_t position = branches[branches[i].parent].next_position;
        branches[branches[i].parent].next_position += branches[i].size;
        branches[i].next_position = position + 1;
        arranged[position] = subject->members.rows[i - 1];
    }
    free(subject->members.rows);
    subject->members.rows = arranged;
    subject->members.capacity = count;
    map_free(&latest);
    free(branches);
}

static int64_t peak_of(const struct profile *profile) {
    return trace_peak(&profile->trace, trace_last(&profile->trace))->heap.at_peak_bytes;
}

static void choose(struct subject *subject, struct roster *roster, int64_t pid,
                   struct failure *failure) {
    for (struct profile *profile; (profile = roster_next(roster, failure));) {
        if (roster->has_folder) add_member(subject, profile);
        bool candidate = !pid || profile->trace.header.pid == pid;
        subject->by_peak |= candidate && subject->profile;
        if (candidate && (!subject->profile || peak_of(profile) >= peak_of(subject->profile))) {
            profile_free(subject->profile);
            subject->profile = profile;
        } else {
            profile_free(profile);
        }
    }
}

bool subject_open(struct subject *subject, const struct selection *selection,
                  struct failure *failure) {
    *subject = (struct subject){0};
    struct selection run = *selection;
    run.whole_run = true;
    struct roster roster = {0};
    if (roster_add(&roster, &run, failure)) choose(subject, &roster, selection->pid, failure);
    subject->other_traces = roster.other_traces;
    arrange_tree(subject);
    if (subject->profile) limits_merge(&subject->profile->limits, &roster.limits);
    roster_free(&roster);
    return subject->profile != NULL;
}

void subject_free(struct subject *subject) {
    profile_free(subject->profile);
    free(subject->members.rows);
    table_free(&subject->tags);
    *subject = (struct subject){0};
}
