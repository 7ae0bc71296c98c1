/* What one process's scan says of a budget on lost bytes. */
#include "report/answers/check/check.h"
#include "report/answers/leaks/leaks.h"
#include "report/base/format.h"

/* The caller frees the answer. False if the process has no scan up to that snapshot. */
static bool load(struct leaks *leaks, struct profile *profile, const char *tag, int64_t *seq) {
    *leaks = (struct leaks){.tag = tag};
    struct scan scan;
    if (!scan_load(&scan, &profile->trace, *seq, &profile->limits)) return false;
    *seq = scan.seq;
    leaks_add_sites(leaks, profile, &scan, false);
    scan_free(&scan);
    return true;
}

static int64_t unsuppressed(const struct findings *findings) {
    return wrapping_add(findings->of[FOUND_LOST].bytes, findings->suppressed.bytes, -1);
}

/* Whether the program is seen to have done nothing to its heap since the scan. */
static bool is_unchanged(const struct snapshot *scanned, const struct snapshot *judged) {
    return scanned && scanned->heap.allocs == judged->heap.allocs &&
           scanned->heap.live_blocks == judged->heap.live_blocks &&
           scanned->heap.live_bytes == judged->heap.live_bytes;
}

/* Why an earlier scan can't stand for the snapshot that is judged; or NULL. */
static const char *why_stale(const struct moment *moment, long long seq) {
    const struct trace *trace = &moment->profile->trace;
    bool is_last = moment->snapshot == trace_last(trace);
    if (snapshot_is_closing(moment->snapshot) || (is_last && trace->fate != FATE_RUNNING))
        return name_printf("its last scan was at snapshot %lld, before its end; give --to %lld, "
                           "or run it with --leaks 1",
                           seq, seq);
    if (is_unchanged(trace_snapshot(trace, seq), moment->snapshot)) return NULL;
    return name_printf("its heap has changed since its scan at snapshot %lld; give --to %lld%s",
                       seq, seq, is_last ? ", or that of a new scan by `heaptag leaks`" : "");
}

/* A process that calls exec gives up its whole heap, and is never scanned then. */
void find_lost(struct figure *figure, const struct witness *witness, const char *tag) {
    const struct trace *trace = &witness->moment.profile->trace;
    struct leaks leaks;
    bool scanned = load(&leaks, witness->moment.profile, tag, &figure->seq);
    figure_set(figure, unsuppressed(&leaks.whole));
    struct portion doubtful = leaks.whole.of[FOUND_DOUBTFUL];
    if (doubtful.bytes) {
        figure->range.most += doubtful.bytes;
        figure->margin = "with the blocks that only plain numbers may hold";
    }
    if (leaks.whole.suppressed.blocks)
        figure->context = name_printf(" besides %s suppressed",
                                      format_bytes(leaks.whole.suppressed.bytes, false));
    const char *whose =
        name_printf("%.40s (pid %lld)", trace->header.program, (long long)trace->header.pid);
    if (!scanned && trace->fate == FATE_EXECED)
        figure->absent = "no process was scanned; run with --leaks 1";
    else if (!scanned)
        figure->may_be_more = name_printf("%s: %s", whose, why_unscanned(trace));
    if (scanned && figure->seq != witness->moment.snapshot->seq) {
        const char *stale = why_stale(&witness->moment, figure->seq);
        if (stale) figure->may_be_more = name_printf("%s: %s", whose, stale);
        figure->context =
            name_printf("%s at snapshot %lld", figure->context ?: "", (long long)figure->seq);
    }
    leaks_free(&leaks);
}

void add_lost_sites(struct finding *finding, struct profile *profile) {
    struct leaks leaks;
    load(&leaks, profile, finding->budget->name, &(int64_t){finding->figure.seq});
    for (size_t i = 0; i < leaks.findings.count; i++) {
        const struct row *site = &leaks.sites.rows[i];
        if (unsuppressed(&leaks.findings.rows[i]) > 0)
            *array_add(&finding->culprits) =
                (struct culprit){site->name, whereabouts(site->site, true),
                                 unsuppressed(&leaks.findings.rows[i]), UNIT_BYTES, false};
    }
    leaks_free(&leaks);
}
