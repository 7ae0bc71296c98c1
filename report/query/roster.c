#include "report/query/roster.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/model/folder.h"

static void note_left_out(struct roster *roster, const char *cause) {
    limits_add(&roster->limits, LIMIT_TRACE_UNREADABLE, "left out: %s", cause);
}

static bool list_locked(struct roster *roster, struct folder *folder, const char *path,
                        struct failure *failure) {
    int lock = folder_lock_to_read(path);
    if (lock >= 0) *array_add(&roster->locks) = lock;
    return folder_list(folder, path, failure);
}

void folder_locks_release(struct folder_locks *locks) {
    array_each (lock, locks) close(*lock);
    free(locks->rows);
    *locks = (struct folder_locks){0};
}

const char *folder_of(const char *path) {
    int length = (int)(lbasename(path) - path);
    return length ? name_printf("%.*s", length, path) : "./";
}

static bool has_program(const struct selection *selection, const struct trace_header *header) {
    return !selection->program || fnmatch(selection->program, header->program, 0) == 0;
}

static void add_entry(struct roster *roster, const struct folder_entry *entry,
                      const struct selection *selection, pid_t seen_as) {
    *array_add(&roster->images) = (struct listed){
        {.target = entry->path, .pid = entry->header.pid, .rules = selection->rules},
        true,
        seen_as};
}

static bool keep_programs(struct folder *folder, const struct selection *selection,
                          struct failure *failure) {
    size_t kept = 0, all = folder->entries.count;
    array_each (entry, &folder->entries)
        if (has_program(selection, &entry->header)) folder->entries.rows[kept++] = *entry;
    folder->entries.count = kept;
    return kept || !all ||
           fail(failure, "%s: no program matches `%s`; `report --by process` lists those there are",
                selection->target, selection->program);
}

static bool add_folder(struct roster *roster, const struct folder *folder,
                       const struct selection *selection, struct failure *failure) {
    const char *run =
        selection->run ? name_of(selection->run) : folder_newest_run(folder, selection->pid);
    size_t before = roster->images.count;
    roster->has_folder = true;
    roster->folder = selection->target;
    bool pruned = false;
    array_each (entry, &folder->entries) {
        pruned |= entry->header.pruned != 0;
        if (selection->pid && !selection->whole_run && entry->header.pid != selection->pid)
            continue;
        if (selection->all_runs || entry->header.run == run)
            add_entry(roster, entry, selection, 0);
        else
            roster->other_traces++;
    }
    array_each (refusal, &folder->refusals) note_left_out(roster, *refusal);
    if (roster->images.count > before) return true;
    if (folder->refusals.count) return failed(failure, folder->refusals.rows[0]);
    if (selection->pid && folder->entries.count)
        return fail(failure,
                    "%s: no trace of process %lld%s; `report --by process` lists those there are",
                    selection->target, (long long)selection->pid,
                    pruned ? ", which may have been pruned into totals" : "");
    return fail(failure, "%s: no trace in this folder", selection->target);
}

/* Entries come in the order that they started, so a parent is known before its children, and a pid
 * that is used again stops standing for its earlier process. */
static void add_descendants(struct roster *roster, const struct folder *folder, const char *path,
                            const struct selection *selection, pid_t seen_as) {
    const struct trace_header *top = NULL;
    struct map in_tree = {0};
    array_each (entry, &folder->entries) {
        const struct trace_header *header = &entry->header;
        bool is_top = trace_path_beside(entry->path) == trace_path_beside(path);
        bool descends = top && header->run == top->run &&
                        (map_get(&in_tree, (uint64_t)header->ppid) ||
                         (!header->forked && map_get(&in_tree, (uint64_t)header->pid)));
        if (is_top) top = header;
        if (top && header->run == top->run)
            *map_slot(&in_tree, (uint64_t)header->pid) = is_top || descends;
        if (is_top && !has_program(selection, header)) {
            roster->images.count -= roster->has_root;
            roster->has_root = false;
        }
        descends |= is_top && selection->top;
        if (descends && has_program(selection, header))
            add_entry(roster, entry, selection, seen_as);
    }
    map_free(&in_tree);
}

/* The process itself is the last image so far. */
static bool add_tree(struct roster *roster, pid_t pid, const struct selection *selection,
                     struct failure *failure) {
    struct ledger_file ledger;
    if (!ledger_file_of_process(&ledger, pid, false, failure)) return false;
    ledger_file_close(&ledger);
    const char *path = folder_of(ledger.path);
    size_t first = roster->images.count - 1;
    struct folder folder;
    roster->has_root = true;
    roster->top = ledger.path;
    if (list_locked(roster, &folder, path, failure))
        add_descendants(roster, &folder, ledger.path, selection, ledger.residence.pid);
    else
        note_left_out(roster, name_printf("any descendants, since %s", failure->text));
    folder_free(&folder);
    if (roster->images.count == first)
        return fail(failure, "neither process %d nor a descendant has a program that matches `%s`",
                    pid, selection->program);
    roster->has_folder = roster->images.rows[roster->images.count - 1].in_folder;
    if (roster->has_folder) roster->folder = path;
    return true;
}

static bool add_branch(struct roster *roster, const struct folder *folder,
                       const struct selection *selection, struct failure *failure) {
    add_descendants(roster, folder, selection->top, selection, 0);
    roster->has_folder = true;
    roster->folder = selection->target;
    return roster->images.count || fail(failure, "%s is gone", selection->top);
}

bool roster_add(struct roster *roster, const struct selection *selection, struct failure *failure) {
    struct stat status;
    if (stat(selection->target, &status) != 0 || !S_ISDIR(status.st_mode)) {
        *array_add(&roster->images) = (struct listed){.selection = *selection};
        pid_t pid = access(selection->target, F_OK) == 0 ? 0 : parse_pid(selection->target);
        return !pid || !selection->whole_run || selection->pid ||
               add_tree(roster, pid, selection, failure);
    }
    struct folder folder;
    bool good = list_locked(roster, &folder, selection->target, failure) &&
                (selection->top ? add_branch(roster, &folder, selection, failure)
                                : keep_programs(&folder, selection, failure) &&
                                      add_folder(roster, &folder, selection, failure));
    folder_free(&folder);
    return good;
}

bool roster_any_running(const struct roster *roster) {
    array_each (image, &roster->images) {
        /* What is not a file is a pid. */
        if (!image->in_folder && access(image->selection.target, F_OK) != 0) return true;
        const char *path = ledger_path_beside(image->selection.target);
        struct ledger_file ledger;
        if (!path || !ledger_file_open(&ledger, path, false, &(struct failure){0})) continue;
        ledger_file_close(&ledger);
        if (ledger.running) return true;
    }
    return false;
}

static bool is_selected(const struct profile *profile, const struct selection *selection,
                        struct failure *failure) {
    if (!has_program(selection, &profile->trace.header))
        return fail(failure, "%s is the trace of %s, which does not match `%s`", selection->target,
                    profile->trace.header.program, selection->program);
    int64_t found = profile->trace.header.pid;
    return !selection->pid || selection->pid == found ||
           fail(failure, "%s is the trace of process %lld, not %lld; --pid picks within a folder",
                selection->target, (long long)found, (long long)selection->pid);
}

struct profile *roster_next(struct roster *roster, struct failure *failure) {
    while (!roster->failed && roster->next < roster->images.count) {
        const struct listed *image = &roster->images.rows[roster->next++];
        const struct selection *selection = &image->selection;
        struct profile *profile = profile_load(selection->target, selection->rules, failure);
        if (profile && !profile->trace.seen_as) profile->trace.seen_as = image->seen_as;
        if (!profile || !is_selected(profile, selection, failure))
            roster_leave_out(roster, failure);
        else if (!(*map_slot(&roster->seen, trace_key(&profile->trace.header)))++)
            return profile;
        profile_free(profile);
    }
    return NULL;
}

void roster_leave_out(struct roster *roster, const struct failure *failure) {
    if (roster->images.rows[roster->next - 1].in_folder)
        note_left_out(roster, failure->text);
    else
        roster->failed = true;
}

void roster_free(struct roster *roster) {
    folder_locks_release(&roster->locks);
    free(roster->images.rows);
    free(roster->limits.rows);
    map_free(&roster->seen);
}
