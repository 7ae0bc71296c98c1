#include "report/answers/watch.h"

#include <sys/stat.h>
#include <unistd.h>

#include "report/answers/limits.h"
#include "report/answers/time.h"
#include "report/base/progress.h"

typedef ARRAY(struct ledger_file) ledgers;

double watch_rate(const struct watch *watch, int64_t now, int64_t before) {
    return watch->seconds > 0 ? (double)wrapping_add(now, before, -1) / watch->seconds : 0;
}

static void open_if_running(ledgers *running, const struct listed *image, struct failure *failure) {
    const char *target = image->selection.target, *path = ledger_path_beside(target);
    pid_t pid = image->in_folder || access(target, F_OK) == 0 ? 0 : parse_pid(target);
    struct ledger_file ledger;
    if (pid) {
        if (ledger_file_of_process(&ledger, pid, false, failure)) *array_add(running) = ledger;
    } else if (path && ledger_file_open(&ledger, path, false, &(struct failure){0})) {
        if (ledger.running) ledger_file_survey(&ledger);
        if (ledger.running)
            *array_add(running) = ledger;
        else
            ledger_file_close(&ledger);
    }
}

static void read_one(struct watch *watch, const struct ledger_file *ledger, bool first,
                     struct limits *left_out, struct failure *failure) {
    struct watched *process = NULL;
    array_each (known, &watch->processes)
        if ((*known)->ledger_path == ledger->path && !(*known)->ended) process = *known;
    bool is_new = !process;
    if (is_new) process = xcalloc(1, sizeof *process);
    if (!watched_read(process, ledger, first, failure))
        limits_add(left_out, LIMIT_TRACE_UNREADABLE, "left out: %s", failure->text);
    if (is_new && process->read)
        *array_add(&watch->processes) = process;
    else if (is_new)
        free(process);
}

/* What an ended process held counts in the change since the previous reading once, and in the
 * change since the first for good. */
static void forget_ended(struct watch *watch) {
    size_t kept = 0;
    array_each (at, &watch->processes) {
        struct watched *process = *at;
        if (process->ended && !process->from_first) {
            watched_free(process);
            continue;
        }
        if (!process->read) watched_end(process);
        watch->processes.rows[kept++] = process;
    }
    watch->processes.count = kept;
}

static void add_running(struct watch *watch, struct watched *process, struct map *pids) {
    const struct trace_header *header = &process->profile->trace.header;
    if (!watch->running++) watch->eldest = process;
    if (header->sample_bytes > watch->sample_bytes) watch->sample_bytes = header->sample_bytes;
    /* A child's inherited mappings are counted with its parent. */
    bool has_parent = map_get(pids, (uint64_t)header->ppid);
    array_each (cell, &process->moment.snapshot->mapped)
        if (cell->thread || !has_parent)
            watch->mapped_bytes = sane_figure(watch->mapped_bytes + cell->counts.live_bytes);
    *map_slot(pids, (uint64_t)header->pid) = 1;
    const struct timing *now = &process->timing, *before = &process->previous_timing;
    watch->new_frames += now->frames.whole.count - before->frames.whole.count;
    watch->new_requests += now->requests.whole.count - before->requests.whole.count;
}

static bool is_watched(const struct watch *watch, const char *path) {
    const char *ledger_path = ledger_path_beside(path);
    array_each (process, &watch->processes)
        if ((*process)->ledger_path == ledger_path && !(*process)->ended) return true;
    return false;
}

/* Totals change as processes are pruned into them, so a file is known by its time too. */
static void read_ended(struct watch *watch, const struct roster *roster) {
    array_each (image, &roster->images) {
        const char *path = image->selection.target;
        struct stat status;
        if (!image->in_folder || is_watched(watch, path) || stat(path, &status) != 0) continue;
        uint64_t key = key_join(key_join((uintptr_t)path, (uint64_t)status.st_mtim.tv_sec),
                                (uint64_t)status.st_mtim.tv_nsec);
        if ((*map_slot(&watch->ended_files, key))++) continue;
        struct profile *profile = profile_load(path, NULL, &(struct failure){0});
        if (!profile) continue;
        struct moment moment = moment_at(profile, trace_last(&profile->trace));
        pool_limits_add(&watch->ended, &moment, &moment.snapshot->limits);
        profile_free(profile);
    }
}

static void add_up(struct watch *watch, const struct roster *roster) {
    watch->heap = watch->previous_heap = (struct counts){0};
    watch->running = watch->limits.count = 0;
    watch->mapped_bytes = watch->sample_bytes = watch->new_frames = watch->new_requests = 0;
    struct pool_limits pool = {0};
    struct timing_sum timing = {0};
    struct rss_sum rss = {0};
    struct map pids = {0};
    int64_t peak_bytes = 0;
    array_each (at, &watch->processes) {
        struct watched *process = *at;
        struct moment *moment = &process->moment;
        counts_add(&watch->heap, &moment->heap, 1);
        counts_add(&watch->previous_heap, &process->previous_heap, 1);
        if (process->ended) continue;
        add_running(watch, process, &pids);
        if (moment->heap.at_peak_bytes > peak_bytes) peak_bytes = moment->heap.at_peak_bytes;
        rss_sum_add(&rss, moment);
        struct limits own = {0};
        answer_limits(&own, moment, OF_ALL_HEAP | OF_SCOPES | OF_HOSTCALLS);
        pool_limits_add(&pool, moment, &own);
        timing_sum_add(&timing, &process->profile->trace, NULL, moment->snapshot,
                       sight_of_names(&own));
        free(own.rows);
    }
    map_free(&pids);
    watch->heap.at_peak_bytes = peak_bytes;
    watch->several |= watch->processes.count > 1;
    watch->rss = rss_sum_close(&rss);
    if (pool_limits_any_idle(&pool)) read_ended(watch, roster);
    pool_limits_excuse(&pool, &watch->ended);
    pool_limits_finish(&pool, NULL, &watch->limits);
    limits_merge(&watch->limits, &roster->limits);
    timing_free(&watch->timing);
    watch->timing = timing_sum_end(&timing, &watch->limits);
}

static bool read_ledgers(struct watch *watch, const ledgers *running, struct roster *roster,
                         struct failure *failure) {
    /* With `pid`, the roster has no tree, and the first ledger is the named process's. */
    const char *top = roster->top ?: roster->has_folder ? NULL : running->rows[0].path;
    if (top != watch->top) watch_free(watch);
    bool first = !watch->eldest, any = false;
    double now = monotonic_seconds();
    array_each (process, &watch->processes) (*process)->read = false;
    array_each (ledger, running) read_one(watch, ledger, first, &roster->limits, failure);
    array_each (process, &watch->processes) any |= (*process)->read;
    if (!any) return false;
    watch->top = top;
    watch->seconds = first ? 0 : now - watch->read_at;
    watch->read_at = now;
    forget_ended(watch);
    add_up(watch, roster);
    return true;
}

bool watch_read(struct watch *watch, struct failure *failure) {
    struct selection selection = watch->selection;
    selection.whole_run = !selection.pid;
    struct roster roster = {0};
    ledgers running = {0};
    if (roster_add(&roster, &selection, failure)) {
        fail(failure, "%s: no process of it is running; `heaptag report` reads those that ended",
             selection.target);
        array_each (image, &roster.images) open_if_running(&running, image, failure);
    }
    bool good = running.count && read_ledgers(watch, &running, &roster, failure);
    array_each (ledger, &running) ledger_file_close(ledger);
    free(running.rows);
    roster_free(&roster);
    return good;
}

const struct limits *watch_limits(struct watch *watch) {
    array_each (process, &watch->processes)
        if (!(*process)->ended) limits_add_late(&watch->limits, (*process)->profile);
    return &watch->limits;
}

struct profile *watch_profile(const struct watch *watch, uint64_t process) {
    array_each (known, &watch->processes)
        if (trace_key(&(*known)->profile->trace.header) == process) return (*known)->profile;
    return NULL;
}

void watch_free(struct watch *watch) {
    array_each (process, &watch->processes) watched_free(*process);
    free(watch->processes.rows);
    timing_free(&watch->timing);
    free(watch->limits.rows);
    pool_limits_free(&watch->ended);
    map_free(&watch->ended_files);
    *watch = (struct watch){.selection = watch->selection};
}
