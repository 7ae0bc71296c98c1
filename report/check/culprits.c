/* What is behind a figure that is over its budget. */
#include <string.h>

#include "report/analysis/narrow.h"
#include "report/check/check.h"
#include "report/render/tables.h"
#include "report/time/records.h"

enum { CULPRITS_NAMED = 3 };

static int largest_first(const void *left, const void *right) {
    const struct culprit *a = left;
    const struct culprit *b = right;
    return a->value == b->value ? strcmp(a->name, b->name) : ORDER(b->value, a->value);
}

static void add(struct finding *finding, struct culprit culprit) {
    if (culprit.value > 0) *array_add(&finding->culprits) = culprit;
}

static struct moment narrowed(struct evidence *evidence, const struct snapshot *snapshot,
                              const char *tag) {
    struct moment moment = moment_at(evidence->subject.profile, snapshot);
    moment_narrow(&moment, &(struct focus){.tag = tag});
    return moment;
}

/* Against a baseline, the sites that changed; for growth, those that grew; else the largest. */
static void add_sites(const struct check *check, struct finding *finding) {
    const struct figure *figure = &finding->figure;
    const struct figure *baseline = &finding->baseline;
    const char *tag = finding->budget->name;
    bool growth = finding->budget->gauge == GAUGE_GROWTH;
    struct moment later = narrowed(check->trace, growth ? check->trace->to : figure->snapshot, tag);
    struct moment earlier = {0};
    if (growth)
        earlier = narrowed(check->trace, check->trace->from, tag);
    else if (baseline->snapshot && baseline->measure == figure->measure)
        earlier = narrowed(check->baseline, baseline->snapshot, tag);
    struct table sites =
        earlier.profile ? breakdown_change(&earlier, &later, BY_SITE) : breakdown(&later, BY_SITE);
    array_each (site, &sites) {
        const struct counts *counts = &site->tally.counts;
        add(finding,
            (struct culprit){
                .name = site->tally.name,
                .note = site->place ? whereabouts(site->place, !site->several_lines) : NULL,
                .value =
                    figure->unit == UNIT_COUNT ? counts->allocs : measured(counts, figure->measure),
                .unit = figure->unit,
                .change = earlier.profile != NULL});
    }
    table_free(&sites);
    moment_free(&earlier);
    moment_free(&later);
}

/* A tag that was highest at a point of the timeline may have held nothing at any snapshot. */
static void add_sites_by_volume(const struct check *check, struct finding *finding) {
    struct moment moment =
        narrowed(check->trace, check->trace->summary.moment.snapshot, finding->budget->name);
    struct table sites = breakdown(&moment, BY_SITE);
    array_each (site, &sites) {
        const char *where = site->place ? whereabouts(site->place, !site->several_lines) : NULL;
        add(finding, (struct culprit){.name = site->tally.name,
                                      .note = name_printf("%s%sallocated in all",
                                                          where ? where : "", where ? ", " : ""),
                                      .value = site->tally.counts.alloc_bytes,
                                      .unit = UNIT_BYTES});
    }
    table_free(&sites);
    moment_free(&moment);
}

static int64_t ns_of(int64_t us) {
    return us > 0 && us < INT64_MAX / 1000 ? 1000 * us : 0;
}

/* The record at the p99, or the nearest to it of those kept. The very slowest is often the first,
 * which holds the program's start. */
static void add_slow_record(const struct check *check, struct finding *finding) {
    const struct record_summary *records = finding->figure.records;
    const char *kind = records == &check->trace->summary.timing.frames ? "frame" : "request";
    json_t *worst = records_worst(&check->trace->subject.profile->trace, kind);
    size_t rank = (size_t)records->whole.count / 100;
    if (rank >= json_array_size(worst)) rank = json_array_size(worst) - 1;
    const json_t *record = json_array_get(worst, rank);
    static const char *const lists[] = {"spans", "operations", "client_operations"};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const json_t *rows = json_object_get(record, lists[list]);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            add(finding,
                (struct culprit){.name = name_at(row, "name"),
                                 .note = name_printf("%s in %s %lld",
                                                     list ? "hostcall" : name_at(row, "kind"), kind,
                                                     (long long)integer_at(record, "number")),
                                 .value = ns_of(integer_at(row, "wall_us")),
                                 .unit = UNIT_NS});
        }
    }
    json_decref(worst);
}

static void add_parts_of_entry(const struct check *check, struct finding *finding) {
    const struct entry *entry = finding->figure.entry;
    int64_t calls = finding->budget->gauge == GAUGE_ENTRY_TOTAL ? 1 : entry->count;
    const char *note = calls > 1 ? "mean per call" : "in all";
    enum unit unit = finding->figure.unit;
    add(finding, (struct culprit){"(its own code)", note, entry->self / calls, unit, false});
    int64_t inside = wrapping_add(entry->total, entry->self, -1);
    const json_t *rows =
        json_object_get(json_object_get(check->trace->summary.timing.line, "hostcalls"), "scopes");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (name_at(row, "scope") != entry->name || name_at(row, "scope_kind") != entry->kind)
            continue;
        add(finding, (struct culprit){name_at(row, "name"), name_printf("hostcall, %s", note),
                                      integer_at(row, "total_ns") / calls, UNIT_NS, false});
        if (strcmp(check->trace->summary.timing.cost, "wall") == 0)
            inside = wrapping_add(inside, integer_at(row, "total_ns"), -1);
    }
    add(finding, (struct culprit){"(scopes inside it)", note, inside / calls, unit, false});
}

void find_culprits(const struct check *check, struct finding *finding) {
    if (finding->figure.entry)
        add_parts_of_entry(check, finding);
    else if (finding->figure.unit == UNIT_NS)
        add_slow_record(check, finding);
    else if (finding->figure.between_snapshots)
        add_sites_by_volume(check, finding);
    else
        add_sites(check, finding);
    array_sort(&finding->culprits, largest_first);
    if (finding->culprits.count > CULPRITS_NAMED) finding->culprits.count = CULPRITS_NAMED;
}
