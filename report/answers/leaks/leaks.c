#include "report/answers/leaks/leaks.h"

#include "report/answers/limits.h"
#include "report/answers/pool_limits.h"
#include "report/base/format.h"
#include "report/query/suppress.h"

static struct findings *findings_of(struct leaks *leaks, struct grouper *grouper,
                                    struct cell cell) {
    const struct row *row = grouper_add(grouper, &leaks->sites, &cell, 1);
    array_reach(&leaks->findings, leaks->sites.count);
    return row ? &leaks->findings.rows[row - leaks->sites.rows] : NULL;
}

static void suppress(struct leaks *leaks, struct findings *findings, struct portion lost) {
    if (!findings) return;
    portion_add(&findings->suppressed, lost, 1);
    portion_add(&leaks->whole.suppressed, lost, 1);
}

static void add_scan_limits(struct limits *limits, const struct scan *scan) {
    limits_add(limits, LIMIT_SCAN_CONSERVATIVE,
               "a stale pointer can hold a lost block, and a compressed or disguised one holds "
               "nothing");
    struct portion doubtful = {0};
    array_each (cell, &scan->cells) portion_add(&doubtful, cell->of[FOUND_DOUBTFUL], 1);
    if (doubtful.blocks)
        limits_add(limits, LIMIT_SCAN_DOUBTFUL,
                   "%s counts as held but may be lost, since only words that may be plain numbers "
                   "point into it",
                   format_bytes(doubtful.bytes, false));
    if (scan->unmapped)
        limits_add(
            limits, LIMIT_SCAN_PARTIAL,
            "heaptag doesn't know every live block, so all of the allocator's memory was taken "
            "to hold: more may be lost, and free memory is unknown");
    if (scan->unread_bytes)
        limits_add(limits, LIMIT_SCAN_BLIND,
                   "%s could not be read, and what only it holds seems lost",
                   format_bytes(scan->unread_bytes, false));
    if (scan->unread_threads)
        limits_add(limits, LIMIT_SCAN_BLIND,
                   "%s blocked in sending had to be left alone, so a block that only its registers "
                   "hold seems lost",
                   format_counted(scan->unread_threads, "thread"));
    if (scan->moving_bytes)
        limits_add(
            limits, LIMIT_SCAN_BLIND,
            "%s of shared memory was read while the program ran, so a block that only it holds "
            "may seem lost",
            format_bytes(scan->moving_bytes, false));
}

void leaks_add_sites(struct leaks *leaks, struct profile *profile, const struct scan *scan,
                     bool earlier) {
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    struct query query = {.keys = KEY(BY_SITE), .named[BY_TAG] = leaks->tag};
    struct grouper grouper = grouper_open(&query, &moment);
    struct suppressor *suppressor = suppressor_open(profile);
    array_each (cell, &scan->cells) {
        struct findings *findings = findings_of(leaks, &grouper, cell->cell);
        for (size_t i = 0; findings && i < FOUND_COUNT; i++) {
            portion_add(earlier ? &findings->before[i] : &findings->of[i], cell->of[i], 1);
            portion_add(earlier ? &leaks->whole.before[i] : &leaks->whole.of[i], cell->of[i], 1);
        }
        struct portion lost = cell->of[FOUND_LOST];
        if (earlier || !findings || !lost.blocks) continue;
        if (is_suppressed(suppressor, cell->cell.node)) suppress(leaks, findings, lost);
        if (leaks->with_stacks)
            leaks_add_stack(leaks, profile, (uint32_t)(findings - leaks->findings.rows),
                            cell->cell.node, lost);
    }
    array_each (hanging, &scan->hanging)
        if (!earlier && is_suppressed(suppressor, hanging->head_node) &&
            !is_suppressed(suppressor, hanging->cell.node))
            suppress(leaks, findings_of(leaks, &grouper, hanging->cell), hanging->lost);
    suppressor_close(suppressor);
    grouper_close(&grouper);
    add_scan_limits(&profile->limits, scan);
}

const char *why_unscanned(const struct trace *trace) {
    array_each (limit, &trace_last(trace)->limits)
        if (limit->id == LIMIT_SCAN_FAILED) return limit->text;
    if (trace->fate == FATE_RUNNING) return "it has not been scanned; `heaptag leaks` does that";
    if (trace->fate == FATE_EXITED) return "it was not scanned; run it with --leaks 1";
    return name_printf("it was not scanned (%s); --leaks 1 scans only a process that exits",
                       describe_fate(trace->fate, trace->signal));
}

/* A scan that was asked for by name must be that very one. */
static bool load_chosen(struct scan *scan, const struct member *member, int64_t seq,
                        const char *label, int64_t latest) {
    struct profile *profile = member->profile;
    if (seq == SEQ_DEFAULT && !label)
        return scan_load(scan, &profile->trace, latest, &profile->limits);
    const struct stop *stop = member_stop(member, seq, label);
    if (!stop || !scan_load(scan, &profile->trace, stop->seq, &profile->limits)) return false;
    if (scan->seq != stop->seq) scan_free(scan);
    return scan->seq == stop->seq;
}

static bool add_member(struct leaks *leaks, const struct member *member,
                       const struct question *question) {
    struct scan scan, earlier;
    if (!load_chosen(&scan, member, question->to, question->to_label, INT64_MAX)) return false;
    struct scanned scanned = {member, scan.seq, -1, .pause_us = scan.pause_us};
    array_each (cell, &scan.cells)
        for (size_t i = 0; i < COUNT_OF(scanned.of); i++)
            portion_add(&scanned.of[i], cell->of[i], 1);
    leaks_add_sites(leaks, member->profile, &scan, false);
    leaks_add_holders(leaks, member->profile, &scan, false);
    leaks->free_unknown |= scan.unmapped;
    leaks->free_bytes = saturating_add(leaks->free_bytes, scan.free_bytes);
    leaks->trimmable_bytes = saturating_add(leaks->trimmable_bytes, scan.trimmable_bytes);
    bool compared =
        load_chosen(&earlier, member, question->from, question->from_label, scan.seq - 1);
    leaks_add_sites(leaks, member->profile, compared ? &earlier : &scan, true);
    leaks_add_holders(leaks, member->profile, compared ? &earlier : &scan, true);
    if (compared) {
        leaks->compared++;
        scanned.earlier_seq = earlier.seq;
        scan_free(&earlier);
    }
    scan_free(&scan);
    *array_add(&leaks->scanned) = scanned;
    return true;
}

static bool no_scan_at(int64_t seq, const char *label, struct failure *failure) {
    return fail(failure,
                "no scan goes with snapshot %s; `heaptag leaks` says which one its scan has",
                label ? name_printf("`%s`", label) : format_count(seq, false));
}

bool leaks_make(struct leaks *leaks, struct subject *subject, const struct question *question,
                struct failure *failure) {
    struct pool_limits pool = {0};
    size_t unscanned = 0;
    const char *why = NULL;
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        const struct trace *trace = &member->profile->trace;
        if (add_member(leaks, member, question)) {
            const struct snapshot *snapshot =
                trace_snapshot(trace, leaks->scanned.rows[leaks->scanned.count - 1].seq);
            struct moment moment = moment_at(member->profile, snapshot ?: trace_last(trace));
            pool_limits_of(&pool, &moment, OF_HEAP);
            moment_free(&moment);
        } else if (member->fate != FATE_EXECED && !unscanned++) {
            why = name_printf("%.40s (pid %lld): %s", trace->header.program,
                              (long long)trace->header.pid, why_unscanned(trace));
        }
    }
    if (unscanned)
        limits_add(&leaks->limits, LIMIT_NOT_SCANNED, "no scan for %zu of the processes; %s",
                   unscanned, why);
    if (leaks->compared && leaks->compared < leaks->scanned.count)
        limits_add(&leaks->limits, LIMIT_NOT_COMPARED,
                   "no earlier scan for %zu of the processes, so the changes leave them out",
                   leaks->scanned.count - leaks->compared);
    pool_limits_finish(&pool, NULL, &leaks->limits);
    limits_merge(&leaks->limits, &subject->limits);
    leaks_order_holders(leaks);
    leaks_find_moves(leaks);
    if (!leaks->scanned.count && (question->to != SEQ_DEFAULT || question->to_label))
        return no_scan_at(question->to, question->to_label, failure);
    if (!leaks->scanned.count)
        return failed(failure, why ?: why_unscanned(&subject->profile->trace));
    return leaks->compared || (question->from == SEQ_DEFAULT && !question->from_label) ||
           no_scan_at(question->from, question->from_label, failure);
}

bool leaks_stored(struct leaks *leaks, struct subject *subject) {
    bool any = false;
    array_each (member, &subject->members) any |= member->selected && member->scanned;
    return any &&
           leaks_make(leaks, subject, &(struct question){.from = SEQ_DEFAULT, .to = SEQ_DEFAULT},
                      &(struct failure){0});
}

void leaks_free(struct leaks *leaks) {
    table_free(&leaks->sites);
    free(leaks->findings.rows);
    array_each (stack, &leaks->stacks) free(stack->calls.rows);
    free(leaks->stacks.rows);
    map_free(&leaks->stack_index);
    array_each (keeper, &leaks->keepers) free(keeper->children.rows);
    free(leaks->keepers.rows);
    map_free(&leaks->keeper_index);
    free(leaks->holders.rows);
    free(leaks->scanned.rows);
    free(leaks->limits.rows);
}

struct ranking {
    const struct findings *findings;
    enum found finding;
};

static int largest_first(const void *left, const void *right, void *context) {
    const struct ranking *ranking = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER(ranking->findings[b].of[ranking->finding].bytes,
                 ranking->findings[a].of[ranking->finding].bytes)
               ?: ORDER(a, b);
}

index_array leaks_sites_with(const struct leaks *leaks, enum found finding) {
    index_array sites = {0};
    for (uint32_t i = 0; i < leaks->findings.count; i++)
        if (leaks->findings.rows[i].of[finding].blocks) *array_add(&sites) = i;
    if (sites.count)
        qsort_r(sites.rows, sites.count, sizeof *sites.rows, largest_first,
                &(struct ranking){leaks->findings.rows, finding});
    return sites;
}
