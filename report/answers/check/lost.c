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
    else if (figure->seq != witness->moment.snapshot->seq &&
             (snapshot_is_closing(witness->moment.snapshot) ||
              (trace->fate != FATE_RUNNING && witness->moment.snapshot == trace_last(trace))))
        figure->may_be_more =
            name_printf("%s: its last scan was at snapshot %lld, before its end; give "
                        "--to %lld, or run it with --leaks 1",
                        whose, (long long)figure->seq, (long long)figure->seq);
    else if (figure->seq != witness->moment.snapshot->seq)
        figure->context =
            name_printf("%s at snapshot %lld", figure->context ?: "", (long long)figure->seq);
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
