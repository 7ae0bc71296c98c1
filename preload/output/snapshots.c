#include "preload/output/snapshots.h"

#include "preload/output/files.h"
#include "preload/output/resident.h"
#include "preload/output/statistics.h"
#include "preload/state/cold.h"
#include "preload/state/gate.h"
#include "preload/unwind/check.h"
#include "tagger/base/os.h"
#include "tagger/trace/records.h"
#include "tagger/trace/teardown.h"
#include "tagger/trace/writer.h"

#include <time.h>

/* A forked child that allocates less than this before it calls exec was only a way to get there. */
enum { LAUNCHER_BYTES = 1 << 20 };

static struct writer writer;

static struct ledger_header *header(void) {
    return profiler.heap.ledger.view.header;
}

static void measure(struct occasion *occasion) {
    occasion->rss_bytes = (uint64_t)occasion->resident.rss_bytes;
    occasion->own_bytes = (uint64_t)occasion->resident.own_bytes;
    if (!occasion->rss_bytes) {
        struct point_rss rss = resident_now();
        occasion->rss_bytes = (uint64_t)rss.bytes;
        occasion->own_bytes = (uint64_t)rss.own_bytes;
    }
    check_report(occasion);
}

void snapshots_open(void) {
    if (writer.view) writer_close(&writer);
    writer_open(&writer, &profiler.heap.ledger.view, (struct line_sink){files_append, NULL});
    struct occasion occasion = {.reason = "start"};
    measure(&occasion);
    files_begin_writing();
    writer_start(&writer, &occasion);
    files_end_writing();
}

/* Opens the trace for appending. One that was deleted starts again with its header. */
static void begin_writing(void) {
    if (files_begin_writing()) writer_start(&writer, &(struct occasion){.reason = "start"});
    files_join_writers();
}

static bool append(struct occasion *occasion) {
    begin_writing();
    int64_t now_us = profiler_clock_us(CLOCK_MONOTONIC);
    if (now_us) occasion->time_us = now_us - profiler.identity.start_monotonic_us;
    occasion->resident = resident_survey();
    measure(occasion);
    bool written = writer_snapshot(&writer, occasion) >= 0;
    if (!occasion->closing) files_thin();
    files_end_writing();
    return written;
}

static void take(void *occasion) {
    if (header()->finished != ENDED_WRITTEN) append(occasion);
}

void snapshots_take_unasked(const char *reason, const char *label) {
    if (header()->finished != ENDED_NOT) return;
    begin_writing();
    bool stuck = files_are_stuck();
    files_end_writing();
    if (stuck)
        profiler_limit(LIMIT_SNAPSHOTS_SKIPPED, "the trace",
                       "no snapshot was taken on a timer or at a size while it took no lines");
    else
        append(&(struct occasion){.reason = reason, .label = label});
}

static void stream(void *unused __attribute__((unused))) {
    if (header()->finished == ENDED_WRITTEN) return;
    begin_writing();
    records_stream(&writer.lines, writer.view);
    files_thin();
    files_end_writing();
}

void snapshots_add_lines(const char *lines, size_t length) {
    begin_writing();
    files_append(NULL, lines, length);
    files_end_writing();
}

static void finish(void *occasion) {
    if (header()->finished == ENDED_WRITTEN) return;
    /* A confined process can't tell whether it is a child of vfork, so it leaves the ledger open.
     */
    bool written = os_confinement() == CONFINED_NOT && append(occasion);
    STORE_RELEASE(header()->finished, written ? ENDED_WRITTEN : ENDED_UNWRITTEN);
    if (written) files_finish();
}

static bool is_launcher(void) {
    const struct ledger_view *view = &profiler.heap.ledger.view;
    if (!profiler.identity.forked || header()->next_seq > 1) return false;
    int64_t bytes = 0;
    for (uint32_t id = 1; id < view_count(view, SECTION_CELLS); id++)
        bytes += amount_load(&view->cells[id].allocated)[BYTES];
    return bytes < LAUNCHER_BYTES;
}

static void finish_for_exec(void *occasion) {
    if (os_confinement() == CONFINED_NOT && is_launcher()) {
        STORE_RELEASE(header()->finished, ENDED_WRITTEN);
        files_discard();
    } else {
        finish(occasion);
    }
}

static void resume(void *occasion) {
    bool written = atomic_exchange(&header()->finished, ENDED_NOT) == ENDED_WRITTEN;
    if (!written) return;
    files_resume();
    /* The trace must not end as if it were finished. A launcher's is gone until it is needed. */
    if (header()->next_seq > 1) append(occasion);
}

static void keep_names(void *unused __attribute__((unused))) {
    teardown_keep_names(&writer, &profiler.heap.ledger);
}

static void run(void (*work)(void *), struct occasion *occasion, bool outside_allocator) {
    if (lock_any_held()) {
        /* A signal handler has interrupted heaptag, in a confined process that can't block signals.
         */
        return;
    }
    bool ask = outside_allocator && !gate_is_shut() && !fork_page.forked_bare &&
               os_confinement() == CONFINED_NOT;
    int saved_errno = errno;
    uintptr_t gate = gate_shut();
    if (ask) {
        /* Only to hold signals off: a handler that jumped out would leave the allocator locked. */
        struct lock unshared = {0};
        lock_take(&unshared);
        statistics_read(occasion);
        lock_release(&unshared);
    }
    cold_run(&snapshot_stack, work, occasion);
    gate_restore(gate);
    errno = saved_errno;
}

void snapshots_take(const char *reason, const char *label, bool outside_allocator) {
    run(take, &(struct occasion){.reason = reason, .label = label}, outside_allocator);
}

void snapshots_finish(const char *reason, bool outside_allocator) {
    run(finish,
        &(struct occasion){
            .reason = reason, .closing = true, .goes_on = strcmp(reason, "detach") == 0},
        outside_allocator);
}

void snapshots_finish_for_exec(void) {
    run(finish_for_exec, &(struct occasion){.reason = "exec", .closing = true}, false);
}

void snapshots_resume(const char *reason) {
    run(resume, &(struct occasion){.reason = reason}, false);
}

void snapshots_stream_records(void) {
    run(stream, NULL, false);
}

void snapshots_keep_names(void) {
    run(keep_names, NULL, false);
}
