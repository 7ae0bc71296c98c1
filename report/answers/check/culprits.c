/* What is behind a figure that is over its budget. */
#include <string.h>

#include "report/answers/check/check.h"
#include "report/answers/pool_limits.h"
#include "report/query/record_names.h"

enum { CULPRITS_NAMED = 3 };

static int largest_first(const void *left, const void *right) {
    const struct culprit *a = left;
    const struct culprit *b = right;
    return a->value == b->value ? strcmp(a->name, b->name) : ORDER(b->value, a->value);
}

static void add(struct finding *finding, struct culprit culprit) {
    if (culprit.value > 0) *array_add(&finding->culprits) = culprit;
}

static struct moment moment_numbered(struct profile *profile, int64_t seq) {
    return moment_at(profile, trace_snapshot(&profile->trace, seq) ?: trace_last(&profile->trace));
}

/* Against a baseline, the sites that changed; for growth, those that grew; else the largest. A tag
 * that was highest at a point of the timeline may have held nothing at any snapshot, so there the
 * sites go by all that they allocated. */
static void add_sites(struct finding *finding, struct profile *profile, struct profile *before) {
    const struct figure *figure = &finding->figure, *baseline = &finding->baseline;
    bool in_all = figure->between_snapshots;
    struct moment later = moment_numbered(profile, in_all ? SEQ_DEFAULT : figure->seq);
    struct moment earlier = {0};
    if (finding->budget->gauge == GAUGE_GROWTH)
        earlier = moment_numbered(profile, figure->from_seq);
    else if (before && !in_all && baseline->measure == figure->measure)
        earlier = moment_numbered(before, baseline->seq);
    struct query query = {.keys = KEY(BY_SITE), .named[BY_TAG] = finding->budget->name};
    struct table sites =
        earlier.profile ? query_change(query, &earlier, &later) : query_table(&query, &later);
    enum counter measure = in_all                       ? COUNTER_ALLOC_BYTES
                           : figure->unit == UNIT_COUNT ? COUNTER_ALLOCS
                                                        : figure->measure;
    array_each (site, &sites) {
        const char *note = site->site ? whereabouts(site->site, !site->several_lines) : NULL;
        if (in_all) note = name_printf("%s%sallocated in all", note ?: "", note ? ", " : "");
        add(finding, (struct culprit){site->name, note, site->counts.of[measure], figure->unit,
                                      earlier.profile != NULL});
    }
    table_free(&sites);
    moment_free(&earlier);
    moment_free(&later);
}

static void keep_named(struct records *records, const char *name) {
    size_t kept = 0;
    array_each (record, records) {
        if (record->name != name) continue;
        struct record displaced = records->rows[kept];
        records->rows[kept++] = *record;
        *record = displaced;
    }
    records_keep(records, kept);
}

/* The record at the p99, or the nearest to it that the slowest process kept. */
static void add_slow_record(struct finding *finding, struct profile *profile, const char *where) {
    const struct record_summary *summary = finding->figure.records;
    struct records worst = records_worst(&profile->trace, summary->kind);
    if (finding->figure.named) keep_named(&worst, finding->budget->name);
    size_t slow = 1;
    while (slow < worst.count && slow <= (size_t)summary->whole.count / 100 &&
           1000.0L * worst.rows[slow].length_us > finding->allowed)
        slow++;
    records_keep(&worst, slow);
    worst = records_named(profile, worst);
    const struct record *record = worst.count ? &worst.rows[worst.count - 1] : &(struct record){0};
    const struct cause *cause = &record->cause;
    if (cause->wall_us)
        add(finding, (struct culprit){*cause->name ? cause->name : cause->kind,
                                      name_printf("the cause of %s %lld%s: %s%s%s", summary->kind,
                                                  (long long)record->number, where, cause->kind,
                                                  cause->site ? " in " : "", cause->site ?: ""),
                                      1000 * cause->wall_us, UNIT_NS, false});
    array_each (part, &record->parts) {
        if (part->list == PART_MODULE_LOAD || (part->name == cause->name && *part->class_name))
            continue;
        const char *note =
            name_printf("%s in %s %lld%s", part->list == PART_SPAN ? part->kind : "hostcall",
                        summary->kind, (long long)record->number, where);
        add(finding, (struct culprit){part->name, note, 1000 * part->wall_us, UNIT_NS, false});
    }
    records_free(&worst);
}

static void add_parts_of_entry(const struct check *check, struct finding *finding) {
    const struct entry *entry = finding->figure.entry;
    int64_t calls = finding->budget->gauge == GAUGE_ENTRY_TOTAL ? 1 : entry->count;
    const char *note = calls > 1 ? "mean per call" : "in all";
    enum unit unit = finding->figure.unit;
    add(finding, (struct culprit){"(its own code)", note, entry->self / calls, unit, false});
    int64_t inside = wrapping_add(entry->total, entry->self, -1);
    const struct timing *timing = &check->trace->timing;
    array_each (sum, &timing->hostcalls[SPLIT_BY_SCOPE]) {
        if (sum->scope != entry->name || sum->scope_kind != entry->kind_name) continue;
        add(finding, (struct culprit){sum->calls.name, name_printf("hostcall, %s", note),
                                      sum->calls.total / calls, UNIT_NS, false});
        if (timing->cost == COST_WALL) inside = wrapping_add(inside, sum->calls.total, -1);
    }
    add(finding, (struct culprit){"(scopes inside it)", note, inside / calls, unit, false});
}

/* A process that has ended is no longer in memory. NULL if it can't be read again. */
static struct profile *borrow(const struct evidence *evidence, const struct figure *figure) {
    if (!figure->member || figure->absent) return NULL;
    return figure->member->profile
               ?: profile_load(figure->member->path, evidence->subject.rules, &(struct failure){0});
}

static void give_back(struct profile *profile, const struct figure *figure) {
    if (profile && profile != figure->member->profile) profile_free(profile);
}

static void look_in_process(struct check *check, struct finding *finding) {
    struct profile *profile = borrow(check->trace, &finding->figure);
    struct profile *before = borrow(check->baseline, &finding->baseline);
    if (profile && finding->figure.unit == UNIT_NS)
        add_slow_record(finding, profile,
                        check->trace->processes > 1
                            ? name_printf(" of pid %lld", (long long)profile->trace.header.pid)
                            : "");
    else if (profile && finding->budget->gauge == GAUGE_LOST)
        add_lost_sites(finding, profile);
    else if (profile)
        add_sites(finding, profile, before);
    limits_add_late(&check->limits, profile);
    give_back(profile, &finding->figure);
    give_back(before, &finding->baseline);
}

void find_culprits(struct check *check, struct finding *finding) {
    if (finding->figure.entry)
        add_parts_of_entry(check, finding);
    else if (!finding->figure.named || finding->figure.unit == UNIT_NS)
        look_in_process(check, finding);
    array_sort(&finding->culprits, largest_first);
    if (finding->culprits.count > CULPRITS_NAMED) finding->culprits.count = CULPRITS_NAMED;
}
