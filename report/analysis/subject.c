#include "report/analysis/subject.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "report/analysis/breakdown.h"
#include "report/trace/folder.h"
#include "report/trace/ledger_file.h"

bool parse_number(const char *text, int64_t *number) {
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static void add_member(struct subject *subject, struct profile *profile) {
    const struct trace *trace = &profile->trace;
    struct moment moment = moment_at(profile, trace_last(trace));
    *array_add(&subject->members) = (struct member){
        .header = trace->header,
        .path = trace->path,
        .heap = moment.heap,
        .inherited_bytes = integer_at(json_object_get(moment.snapshot->line, "inherited"), "bytes"),
        .fate = trace->fate,
        .signal = trace->signal};
    struct table tags = breakdown(&moment, BY_TAG);
    array_each (tag, &tags) table_add(&subject->tags, tag, 1);
    table_free(&tags);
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

static void load_run(struct subject *subject, struct folder *folder, const char *run,
                     const struct selection *selection) {
    size_t candidates = 0;
    array_each (entry, &folder->entries) {
        if (entry->header.run != run) {
            subject->other_traces++;
            continue;
        }
        struct failure failure;
        struct profile *profile = profile_load(entry->path, selection->rules, &failure);
        if (!profile) {
            *array_add(&folder->refusals) = failure.text;
            continue;
        }
        add_member(subject, profile);
        bool candidate = !selection->pid || entry->header.pid == selection->pid;
        candidates += candidate;
        if (candidate && (!subject->profile || peak_of(profile) >= peak_of(subject->profile))) {
            profile_free(subject->profile);
            subject->profile = profile;
        } else {
            profile_free(profile);
        }
    }
    subject->by_peak = candidates > 1;
    arrange_tree(subject);
}

static bool explain_no_trace(const struct folder *folder, const struct selection *selection,
                             struct failure *failure) {
    if (folder->refusals.count) return failed(failure, folder->refusals.rows[0]);
    if (selection->pid && folder->entries.count)
        return fail(failure, "%s: no trace of process %lld; `--by process` lists those there are",
                    selection->target, (long long)selection->pid);
    return fail(failure, "%s: no trace in this folder", selection->target);
}

static bool open_folder(struct subject *subject, const struct selection *selection,
                        struct failure *failure) {
    struct folder folder;
    if (!folder_list(&folder, selection->target, failure)) return false;
    load_run(subject, &folder,
             selection->run ? name_of(selection->run) : folder_newest_run(&folder, selection->pid),
             selection);
    if (subject->profile) {
        array_each (refusal, &folder.refusals)
            limits_add(&subject->profile->limits, "trace_unreadable", "left out: %s", *refusal);
    } else {
        explain_no_trace(&folder, selection, failure);
    }
    folder_free(&folder);
    return subject->profile != NULL;
}

static bool open_process(struct subject *subject, pid_t pid, const struct rules *rules,
                         struct failure *failure) {
    struct ledger_file ledger;
    if (!ledger_file_of_process(&ledger, pid, false, failure)) return false;
    ledger_file_close(&ledger);
    struct trace trace;
    if (trace_load_process(&trace, ledger.path, ledger.residence, failure)) {
        trace.root = name_printf("/proc/%d/root", pid);
        subject->profile = profile_of(&trace, rules);
    }
    trace_free(&trace);
    return subject->profile != NULL;
}

bool subject_open(struct subject *subject, const struct selection *selection,
                  struct failure *failure) {
    *subject = (struct subject){0};
    struct stat status;
    int64_t pid;
    bool exists = stat(selection->target, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) return open_folder(subject, selection, failure);
    if (!exists && parse_number(selection->target, &pid) && pid <= INT32_MAX) {
        if (!open_process(subject, (pid_t)pid, selection->rules, failure)) return false;
    } else {
        subject->profile = profile_load(selection->target, selection->rules, failure);
        if (!subject->profile) return false;
    }
    int64_t found = subject->profile->trace.header.pid;
    return !selection->pid || selection->pid == found ||
           fail(failure, "%s is the trace of process %lld, not %lld; --pid picks within a folder",
                selection->target, (long long)found, (long long)selection->pid);
}

void subject_free(struct subject *subject) {
    profile_free(subject->profile);
    free(subject->members.rows);
    table_free(&subject->tags);
    *subject = (struct subject){0};
}
