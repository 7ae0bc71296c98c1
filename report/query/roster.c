#include "report/query/roster.h"

#include <sys/stat.h>
#include <unistd.h>

#include "report/model/folder.h"

static void note_left_out(struct roster *roster, const char *cause) {
    limits_add(&roster->limits, LIMIT_TRACE_UNREADABLE, "left out: %s", cause);
}

static bool add_folder(struct roster *roster, const struct folder *folder,
                       const struct selection *selection, struct failure *failure) {
    const char *run =
        selection->run ? name_of(selection->run) : folder_newest_run(folder, selection->pid);
    size_t before = roster->images.count;
    roster->has_folder = true;
    array_each (entry, &folder->entries) {
        if (selection->pid && !selection->whole_run && entry->header.pid != selection->pid)
            continue;
        if (selection->all_runs || entry->header.run == run)
            *array_add(&roster->images) = (struct listed){
                {.target = entry->path, .pid = entry->header.pid, .rules = selection->rules}, true};
        else
            roster->other_traces++;
    }
    array_each (refusal, &folder->refusals) note_left_out(roster, *refusal);
    if (roster->images.count > before) return true;
    if (folder->refusals.count) return failed(failure, folder->refusals.rows[0]);
    if (selection->pid && folder->entries.count)
        return fail(failure,
                    "%s: no trace of process %lld; `report --by process` lists those there are",
                    selection->target, (long long)selection->pid);
    return fail(failure, "%s: no trace in this folder", selection->target);
}

bool roster_add(struct roster *roster, const struct selection *selection, struct failure *failure) {
    struct stat status;
    if (stat(selection->target, &status) != 0 || !S_ISDIR(status.st_mode)) {
        *array_add(&roster->images) = (struct listed){*selection, false};
        return true;
    }
    struct folder folder;
    bool good = folder_list(&folder, selection->target, failure) &&
                add_folder(roster, &folder, selection, failure);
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

static bool has_pid(const struct profile *profile, const struct selection *selection,
                    struct failure *failure) {
    int64_t found = profile->trace.header.pid;
    return !selection->pid || selection->pid == found ||
           fail(failure, "%s is the trace of process %lld, not %lld; --pid picks within a folder",
                selection->target, (long long)found, (long long)selection->pid);
}

struct profile *roster_next(struct roster *roster, struct failure *failure) {
    while (!roster->failed && roster->next < roster->images.count) {
        const struct selection *selection = &roster->images.rows[roster->next++].selection;
        struct profile *profile = profile_load(selection->target, selection->rules, failure);
        if (!profile || !has_pid(profile, selection, failure))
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
    free(roster->images.rows);
    free(roster->limits.rows);
    map_free(&roster->seen);
}
