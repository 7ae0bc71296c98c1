#include "report/query/prune.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "report/base/replace.h"
#include "report/model/folder.h"
#include "report/query/absorb.h"

/* Every listing reads the list of one batch. An exec that has not failed in this time never will.
 */
enum { BATCH = 512, EXEC_SECONDS = 10, BLOCK_BYTES = 512 };

struct group {
    struct totals totals;
    const char *path;
    struct stat owner;
    bool broken; /* its file can't be read, and so must not be replaced */
};

struct job {
    struct pruning *pruning;
    int lock;
    struct folder folder;
    struct map current; /* the runs that keep totals of their own */
    ARRAY(struct group) groups;
    struct map groups_by_key;
    struct map pending; /* trace_keys of what is in the groups, but not yet in their files */
};

struct candidate {
    const struct folder_entry *entry;
    struct timespec changed;
};

static int64_t bytes_at(const char *path) {
    struct stat status;
    return path && lstat(path, &status) == 0 ? status.st_blocks * BLOCK_BYTES : 0;
}

/* With `sweep`, under the lock, it also removes what a killed prune had half written. */
static bool measure(struct pruning *pruning, bool sweep, struct failure *failure) {
    DIR *listing = opendir(pruning->folder);
    if (!listing) return fail(failure, "%s: %s", pruning->folder, strerror(errno));
    pruning->bytes = 0;
    for (const struct dirent *file; (file = readdir(listing));) {
        const char *path = name_printf("%s/%s", pruning->folder, file->d_name);
        if (sweep && fnmatch("totals.[0-9]*.[0-9]*.jsonl.??????", file->d_name, 0) == 0)
            unlink(path);
        if (trace_path_beside(path)) pruning->bytes += bytes_at(path);
    }
    closedir(listing);
    return true;
}

static bool remove_image(const char *path, struct failure *failure) {
    const char *files[] = {ledger_path_beside(path), trace_path_beside(path)};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && unlink(files[i]) != 0 && errno != ENOENT)
            return fail(failure, "%s: %s", files[i], strerror(errno));
    return true;
}

static bool is_running(const struct folder_entry *entry) {
    const char *path = ledger_path_beside(entry->path);
    struct ledger_file ledger;
    if (!path || access(path, F_OK) != 0) return false;
    /* One that can't be read may hold counts that the trace lacks. */
    if (!ledger_file_open(&ledger, path, false, &(struct failure){0})) return true;
    ledger_file_close(&ledger);
    return ledger.running;
}

static bool has_ended(const struct trace *trace, const struct candidate *candidate) {
    if (trace->fate == FATE_EXECED)
        return time(NULL) - candidate->changed.tv_sec > EXEC_SECONDS ||
               (kill((pid_t)trace->header.pid, 0) != 0 && errno == ESRCH);
    return trace->fate == FATE_EXITED || trace->fate == FATE_DIED || trace->fate == FATE_DETACHED;
}

static bool is_current(const struct job *job, const char *run) {
    return run == name_of(RUN_OF_EARLIER) || map_get(&job->current, (uintptr_t)run);
}

static void open_group(const struct job *job, struct group *group) {
    const struct trace_header *wanted = &group->totals.header;
    array_each (entry, &job->folder.entries) {
        const struct trace_header *header = &entry->header;
        if (!header->pruned || header->run != wanted->run || header->program != wanted->program ||
            header->sample_bytes != wanted->sample_bytes || !ends_with(entry->path, ".jsonl"))
            continue;
        struct profile *profile = profile_load(entry->path, NULL, &(struct failure){0});
        group->path = entry->path;
        group->broken = !profile || profile->trace.fate != FATE_EXITED ||
                        !totals_absorb(&group->totals, profile);
        profile_free(profile);
        return;
    }
}

static struct group *group_for(struct job *job, const struct trace_header *header) {
    struct trace_header wanted = {.program = header->program,
                                  .run = is_current(job, header->run) ? header->run
                                                                      : name_of(RUN_OF_EARLIER),
                                  .sample_bytes = header->sample_bytes};
    struct group *group = array_keyed(&job->groups, &job->groups_by_key,
                                      key_join(trace_key(&wanted), (uint64_t)wanted.sample_bytes));
    if (group->totals.header.program) return group;
    group->totals.header = wanted;
    open_group(job, group);
    if (group->path) return group;
    int64_t number = header->start_unix_us > 0 ? header->start_unix_us : 0;
    do {
        group->path = name_printf("%s/totals.%zu.%lld.jsonl", job->pruning->folder,
                                  job->groups.count, (long long)number++);
    } while (access(group->path, F_OK) == 0);
    return group;
}

static void fold(struct job *job, const struct candidate *candidate) {
    const char *path = candidate->entry->path;
    uint64_t key = trace_key(&candidate->entry->header);
    if (map_get(&job->pending, key)) return;
    struct profile *profile = profile_load(path, NULL, &(struct failure){0});
    if (profile && trace_key(&profile->trace.header) == key &&
        has_ended(&profile->trace, candidate)) {
        struct group *group = group_for(job, &profile->trace.header);
        if (!group->broken && stat(path, &group->owner) == 0 &&
            totals_absorb(&group->totals, profile)) {
            *array_add(&group->totals.absorbed) = profile->trace.header;
            *map_slot(&job->pending, key) = 1;
            job->pruning->folded += !profile->trace.header.pruned;
            job->pruning->bytes -=
                bytes_at(trace_path_beside(path)) + bytes_at(ledger_path_beside(path));
        }
    }
    profile_free(profile);
}

static bool store(struct job *job, struct group *group, struct failure *failure) {
    struct replacement file;
    job->pruning->bytes -= bytes_at(group->path);
    if (!replacement_open(&file, group->path, failure)) return false;
    int descriptor = fileno(file.stream);
    bool good =
        (fchmod(descriptor, group->owner.st_mode & 0666) == 0 &&
         (geteuid() != 0 || fchown(descriptor, group->owner.st_uid, group->owner.st_gid) == 0) &&
         totals_write(&group->totals, file.stream)) ||
        fail(failure, "%s: %s", group->path, strerror(errno));
    if (!replacement_close(&file, good, failure)) return false;
    job->pruning->bytes += bytes_at(group->path);
    group->totals.absorbed.count = 0;
    return true;
}

/* The folder is synced so that no power cut keeps a removal without the rename before it, or the
 * next rename without the removals. */
static bool commit(struct job *job, struct failure *failure) {
    if (!job->pending.count) return true;
    array_each (group, &job->groups)
        if (group->totals.absorbed.count && !store(job, group, failure)) return false;
    fsync(job->lock);
    array_each (entry, &job->folder.entries)
        if (map_get(&job->pending, trace_key(&entry->header)) &&
            !remove_image(entry->path, failure))
            return false;
    fsync(job->lock);
    map_free(&job->pending);
    job->pending = (struct map){0};
    return true;
}

static int by_age(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return ORDER(a->changed.tv_sec, b->changed.tv_sec) ?: ORDER(a->changed.tv_nsec, b->changed.tv_nsec) ?: ORDER(a->entry, b->entry);
}

static bool fold_oldest(struct job *job, struct failure *failure) {
    struct pruning *pruning = job->pruning;
    *map_slot(&job->current, (uintptr_t)name_of(folder_newest_run(&job->folder, 0) ?: "")) = 1;
    if (pruning->run) *map_slot(&job->current, (uintptr_t)name_of(pruning->run)) = 1;
    ARRAY(struct candidate) candidates = {0};
    array_each (entry, &job->folder.entries) {
        struct stat status;
        if (is_running(entry) || (pruning->spare_pid && entry->header.pid == pruning->spare_pid))
            *map_slot(&job->current, (uintptr_t)entry->header.run) = 1;
        else if (lstat(entry->path, &status) == 0 && S_ISREG(status.st_mode))
            *array_add(&candidates) = (struct candidate){entry, status.st_mtim};
    }
    array_sort(&candidates, by_age);
    bool good = true;
    array_each (candidate, &candidates) {
        if (pruning->bytes <= pruning->keep_bytes || job->pending.count >= BATCH)
            good = commit(job, failure);
        if (!good || pruning->bytes <= pruning->keep_bytes) break;
        const struct trace_header *header = &candidate->entry->header;
        if (!header->pruned || !is_current(job, header->run)) fold(job, candidate);
    }
    free(candidates.rows);
    return good && commit(job, failure);
}

bool prune(struct pruning *pruning, struct failure *failure) {
    if (!measure(pruning, false, failure)) return false;
    pruning->bytes_before = pruning->bytes;
    if (pruning->bytes <= pruning->keep_bytes) return true;
    struct job job = {.pruning = pruning, .lock = folder_lock_to_prune(pruning->folder, failure)};
    if (job.lock < 0) return false;
    bool good = folder_list(&job.folder, pruning->folder, failure);
    array_each (path, &job.folder.absorbed) good = good && remove_image(*path, failure);
    if (job.folder.absorbed.count) fsync(job.lock);
    good = good && measure(pruning, true, failure) && fold_oldest(&job, failure);
    close(job.lock);
    array_each (group, &job.groups) totals_free(&group->totals);
    free(job.groups.rows);
    map_free(&job.groups_by_key);
    map_free(&job.current);
    map_free(&job.pending);
    folder_free(&job.folder);
    return good;
}
