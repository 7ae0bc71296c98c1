#include "report/model/trace.h"

#include "tagger/base/os.h"

#include <string.h>

uint64_t trace_key(const struct trace_header *header) {
    uint64_t key = key_join(key_join(0, (uintptr_t)header->run), (uintptr_t)header->program);
    return key_join(key_join(key, (uint64_t)header->pid), (uint64_t)header->start_unix_us);
}

const char *signal_name(int signal) {
    const char *short_name = os_signal_name(signal);
    return short_name ? name_printf("SIG%s", short_name) : name_printf("signal %d", signal);
}

const char *describe_fate(enum fate fate, int signal) {
    static const char *const words[] = {[FATE_UNKNOWN] = "ending unknown",
                                        [FATE_RUNNING] = "running",
                                        [FATE_EXITED] = "exited",
                                        [FATE_EXECED] = "called exec",
                                        [FATE_DIED] = "did not exit normally",
                                        [FATE_DETACHED] = "detached"};
    return fate == FATE_DIED && signal ? name_printf("ended by %s", signal_name(signal))
                                       : words[fate];
}

static int by_seq(const void *a, const void *b) {
    return ORDER(((const struct snapshot *)a)->seq, ((const struct snapshot *)b)->seq);
}

/* Of two with one number, a reader's comes after the process's own, which is the one to keep. */
static int by_seq_and_source(const void *a, const void *b) {
    int order = by_seq(a, b);
    return order ? order : ORDER(snapshot_is(a, "ledger"), snapshot_is(b, "ledger"));
}

const struct snapshot *trace_snapshot(const struct trace *trace, int64_t seq) {
    struct snapshot wanted = {.seq = seq};
    return bsearch(&wanted, trace->snapshots.rows, trace->snapshots.count, sizeof wanted, by_seq);
}

const struct snapshot *trace_last(const struct trace *trace) {
    return &trace->snapshots.rows[trace->snapshots.count - 1];
}

const struct snapshot *trace_peak(const struct trace *trace, const struct snapshot *until) {
    const struct snapshot *highest = until;
    for (const struct snapshot *earlier = trace->snapshots.rows; earlier < until; earlier++)
        if (earlier->heap.at_peak_bytes > highest->heap.at_peak_bytes) highest = earlier;
    return highest;
}

/* Drops repeats, and what readers took from the ledger of a process that had already ended. */
static void order_snapshots(struct trace *trace) {
    bool has_start = false;
    array_each (snapshot, &trace->snapshots) has_start |= snapshot->seq == 0;
    if (!has_start)
        *array_add(&trace->snapshots) = (struct snapshot){.base = -1, .reason = name_of("start")};
    array_sort(&trace->snapshots, by_seq_and_source);

    size_t kept = 1;
    for (size_t i = 1; i < trace->snapshots.count; i++) {
        struct snapshot *snapshot = &trace->snapshots.rows[i];
        const struct snapshot *before = &trace->snapshots.rows[kept - 1];
        bool by_reader = snapshot_is(snapshot, "ledger") || snapshot_is(snapshot, "command");
        if (snapshot->seq == before->seq || (snapshot_is_closing(before) && by_reader))
            snapshot_free(snapshot);
        else
            trace->snapshots.rows[kept++] = *snapshot;
    }
    trace->snapshots.count = kept;
}

static enum fate fate_of(const struct trace *trace, bool running) {
    const struct snapshot *last = trace_last(trace);
    if (snapshot_is(last, "exit")) return FATE_EXITED;
    if (snapshot_is(last, "exec")) return FATE_EXECED;
    if (snapshot_is(last, "detach")) return FATE_DETACHED;
    if (running) return FATE_RUNNING;
    return snapshot_is(last, "ledger") || trace->signal ? FATE_DIED : FATE_UNKNOWN;
}

void trace_settle(struct trace *trace, bool running) {
    order_snapshots(trace);
    trace->fate = fate_of(trace, running);
    const struct snapshot *last = trace_last(trace);
    if (trace->fate == FATE_DIED)
        limits_add(&trace->limits, LIMIT_ABNORMAL_EXIT, "the process did not exit normally (%s)%s",
                   trace->signal ? name_printf("ended by %s", signal_name(trace->signal))
                                 : "killed or crashed",
                   snapshot_is(last, "ledger") ? "; counts run to its last finished allocation"
                                               : "");
    if (trace->fate == FATE_UNKNOWN || (trace->fate == FATE_DIED && !snapshot_is(last, "ledger")))
        limits_add(&trace->limits, LIMIT_TRACE_UNFINISHED,
                   "the trace has no ending and no ledger (.live file) beside it, so nothing after "
                   "snapshot %lld is known",
                   (long long)last->seq);
}

void trace_free(struct trace *trace) {
    array_each (snapshot, &trace->snapshots) snapshot_free(snapshot);
    free(trace->snapshots.rows);
    array_each (lines, &trace->waiting) free(lines->rows);
    free(trace->waiting.rows);
    map_free(&trace->waiting_by_seq);
    free(trace->modules.rows);
    free(trace->tag_names.rows);
    free(trace->rules.rows);
    free(trace->absorbed.rows);
    free(trace->overlap.steps.rows);
    free(trace->calls.rows);
    free(trace->nodes.rows);
    free(trace->texts.rows);
    free(trace->script_calls.rows);
    free(trace->symbols.rows);
    free(trace->scans.rows);
    free(trace->timings.rows);
    free(trace->records.rows);
    free(trace->worst.rows);
    free(trace->limits.rows);
    json_decref(trace->timeline);
    free(trace->recovered);
    mapping_close(&trace->file);
    *trace = (struct trace){0};
}

bool trace_has_module(const struct trace *trace, const char *name) {
    array_each (module, &trace->modules)
        if (module->name == name) return true;
    return false;
}
