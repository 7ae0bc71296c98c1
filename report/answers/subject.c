#include "report/answers/subject.h"

#include "report/base/progress.h"

static struct member member_of(struct profile *profile) {
    const struct trace *trace = &profile->trace;
    struct moment moment = moment_at(profile, trace_last(trace));
    struct member member = {.header = trace->header,
                            .path = trace->path,
                            .seen_as = trace->seen_as,
                            .scanned = trace->scans.count > 0,
                            .thinned = trace->thinned,
                            .heap = moment.heap,
                            .inherited_bytes = moment.snapshot->inherited.bytes,
                            .fate = trace->fate,
                            .signal = trace->signal,
                            .selected = true,
                            .profile = profile};
    int64_t peak_bytes = 0;
    array_each (snapshot, &trace->snapshots) {
        if (snapshot->heap.at_peak_bytes > peak_bytes) peak_bytes = snapshot->heap.at_peak_bytes;
        member.own_numbers |= snapshot_is_unasked(snapshot);
        *array_add(&member.stops) = (struct stop){
            .seq = snapshot->seq,
            .label = snapshot->label,
            .unix_us = snapshot->time_us || !snapshot->seq
                           ? sane_figure(trace->header.start_unix_us) + snapshot->time_us
                           : INT64_MAX,
            .peak_bytes = sane_figure(peak_bytes),
            .taken = snapshot->seq && !snapshot_is_closing(snapshot) &&
                     !snapshot_is(snapshot, "ledger")};
    }
    return member;
}

/* The trace of a process that has ended reads the same again, so it need not stay in memory. */
static void release(struct subject *subject, struct member *member) {
    struct profile *profile = member->profile;
    if (!profile || profile == subject->profile || member->kept ||
        (profile->cited && subject->keeps_cited))
        return;
    if (member->fate == FATE_RUNNING) {
        profile_drop_stacks(profile);
    } else {
        profile_free(profile);
        member->profile = NULL;
    }
}

static bool load(struct subject *subject, struct member *member) {
    if (member->profile) return true;
    struct failure failure;
    member->profile = profile_load(member->path, subject->rules, &failure);
    if (member->profile)
        member->profile->trace.seen_as = member->seen_as;
    else
        limits_add(&subject->limits, LIMIT_TRACE_UNREADABLE, "left out: %s", failure.text);
    return member->profile != NULL;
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

static void read_members(struct subject *subject, struct roster *roster,
                         const struct selection *selection, struct failure *failure) {
    size_t lead = 0;
    for (struct profile *profile; (profile = roster_next(roster, failure));) {
        progress_show("reading traces", roster->next, roster->images.count);
        struct member *member = array_add(&subject->members);
        *member = member_of(profile);
        if (roster->has_folder) {
            struct moment moment = moment_at(profile, trace_last(&profile->trace));
            query_add(&subject->tags, &(struct query){.keys = KEY(BY_TAG)}, &moment, 1);
            moment_free(&moment);
        }
        struct member *leader = &subject->members.rows[lead];
        bool candidate = selection->pid ? member->header.pid == selection->pid
                                        : !roster->has_root || !subject->profile;
        subject->by_peak |= candidate && subject->profile;
        if (candidate &&
            (!subject->profile || member->heap.at_peak_bytes >= leader->heap.at_peak_bytes)) {
            subject->profile = profile;
            lead = subject->members.count - 1;
            release(subject, leader);
        }
        release(subject, member);
    }
}

bool subject_open(struct subject *subject, const struct selection *selection,
                  struct failure *failure) {
    *subject = (struct subject){.rules = selection->rules};
    struct selection run = *selection;
    run.whole_run = true;
    struct roster roster = {0};
    if (roster_add(&roster, &run, failure)) read_members(subject, &roster, selection, failure);
    subject->folder = roster.folder;
    subject->top = roster.top;
    subject->locks = roster.locks;
    roster.locks = (struct folder_locks){0};
    subject->other_traces = roster.other_traces;
    arrange_tree(subject);
    array_each (member, &subject->members) {
        member->selected = !selection->pid || member->profile == subject->profile;
        subject->selected += member->selected;
    }
    limits_merge(&subject->limits, &roster.limits);
    if (subject->profile) limits_merge(&subject->profile->limits, &roster.limits);
    roster_free(&roster);
    return subject->profile != NULL;
}

struct selection subject_again(const struct subject *subject, const struct selection *selection) {
    struct selection again = *selection;
    again.run = subject->profile->trace.header.run;
    again.top = subject->top;
    if (again.top) again.target = folder_of(again.top);
    return again;
}

struct subject subject_of(struct profile *profile) {
    struct subject subject = {.profile = profile, .selected = 1, .rules = profile->rules};
    *array_add(&subject.members) = member_of(profile);
    return subject;
}

void subject_free(struct subject *subject) {
    array_each (member, &subject->members) {
        profile_free(member->profile);
        free(member->stops.rows);
    }
    free(subject->members.rows);
    free(subject->limits.rows);
    folder_locks_release(&subject->locks);
    table_free(&subject->tags);
    *subject = (struct subject){0};
}

void subject_leave(struct subject *subject) {
    array_each (member, &subject->members) member->profile = NULL;
    subject_free(subject);
}

struct member *subject_next(struct subject *subject, struct member *member) {
    struct member *first = subject->members.rows, *end = first + subject->members.count;
    if (member) release(subject, member);
    for (member = member ? member + 1 : first; member < end; member++) {
        if (subject->selected > 1)
            progress_show("adding up processes", (size_t)(member - first), subject->members.count);
        if (member->selected && load(subject, member)) return member;
    }
    return NULL;
}

const struct stop *member_stop(const struct member *member, int64_t seq, const char *label) {
    for (size_t i = member->stops.count; i; i--) {
        const struct stop *stop = &member->stops.rows[i - 1];
        if (label ? stop->label == label : seq == SEQ_DEFAULT || stop->seq == seq) return stop;
    }
    return NULL;
}

bool subject_prefer(struct subject *subject, int64_t from, const char *from_label, int64_t to,
                    const char *to_label) {
    struct member *best = NULL;
    array_each (member, &subject->members) {
        if (!member->selected || !member_stop(member, to, to_label)) continue;
        bool has_both = member_stop(member, from, from_label);
        if (has_both && member->profile == subject->profile) return true;
        if (!best || (ORDER(has_both, !!member_stop(best, from, from_label))
                          ?: ORDER(member->heap.at_peak_bytes, best->heap.at_peak_bytes)) > 0)
            best = member;
    }
    if (!best || !load(subject, best)) return false;
    subject->profile = best->profile;
    return member_stop(best, from, from_label) != NULL;
}

bool subject_is_running(const struct subject *subject) {
    array_each (member, &subject->members)
        if (member->selected && member->fate == FATE_RUNNING) return true;
    return false;
}
