/* What frames, requests and entry points say of a budget. */
#include "report/answers/check/figure.h"
#include "report/answers/time.h"

enum { NAMES_OFFERED = 12 };

const char *offer_name(const char *list, size_t index, const char *name) {
    if (index < NAMES_OFFERED)
        return name_printf("%s%s%.60s", list, index ? ", " : "; it has ", name);
    return index == NAMES_OFFERED ? name_printf("%s and more", list) : list;
}

static struct figure named_figure(const struct named_requests *named, enum gauge gauge) {
    const struct spread *times = &named->times;
    struct figure figure = {.value = 1000.0L * times->p99_us,
                            .unit = budget_kinds[gauge].unit,
                            .context =
                                name_printf(" over %s", format_counted(times->count, "request")),
                            .named = named};
    if (gauge == GAUGE_REQUEST_ALLOCS) figure.value = (long double)named->allocs / times->count;
    if (gauge == GAUGE_REQUEST_LIVE) figure.value = held_by(named);
    return figure;
}

/* For a name that is no phase's. `list` offers so many `phases`. */
static struct figure find_named(const struct record_summary *records, const struct budget *budget,
                                const char *list, size_t phases) {
    array_each (named, &records->names) {
        list = offer_name(list, phases + (size_t)(named - records->names.rows), named->times.name);
        if (named->times.name != budget->name || named->times.count <= 0) continue;
        struct figure figure = named_figure(named, budget->gauge);
        figure.records = records;
        return figure;
    }
    bool timed = budget_kinds[budget->gauge].unit == UNIT_NS;
    return figure_absent("no %s of the trace has %s `%s`%s", records->kind,
                         !timed                 ? "the name"
                         : records->names.count ? "a phase or the name"
                                                : "a phase",
                         budget->name, list);
}

static struct figure record_figure(const struct timing *timing, const struct budget *budget) {
    enum gauge gauge = budget->gauge;
    if (gauge == GAUGE_P99 && !timing->frames.whole.count == !timing->requests.whole.count)
        return figure_absent(timing->frames.whole.count
                                 ? "the trace has frames and requests; use frame-p99 or request-p99"
                                 : "the trace has no frames and no requests");
    bool frames = gauge == GAUGE_FRAME_ALLOCS || gauge == GAUGE_FRAME_P99 ||
                  (gauge == GAUGE_P99 && timing->frames.whole.count);
    const struct record_summary *records = frames ? &timing->frames : &timing->requests;
    const char *kind = records->kind;
    if (records->whole.count <= 0 && records->warmup.count)
        return figure_absent("every %s of the trace is warm-up", kind);
    if (records->whole.count <= 0) return figure_absent("the trace has no %ss", kind);

    const struct spread *spread = budget->name ? NULL : &records->whole;
    const char *list = "";
    size_t phases = budget_kinds[gauge].unit == UNIT_NS ? records->phases.count : 0;
    for (size_t i = 0; i < phases; i++) {
        const struct spread *phase = &records->phases.rows[i];
        if (phase->name == budget->name) spread = phase;
        list = offer_name(list, i, phase->name);
    }
    if (!spread) return find_named(records, budget, list, phases);
    bool counting = budget->amount.unit == UNIT_COUNT;
    long double p99 = spread->p99_us == COST_UNKNOWN ? COST_UNKNOWN : 1000.0L * spread->p99_us;
    struct period steady = steady_totals(records);
    int64_t count = budget->name ? spread->count : steady.count;
    size_t programs = budget->name ? 0 : records->programs.count;
    const char *whose = programs > 1 ? name_printf(" of %zu programs", programs) : "";
    return (struct figure){.value = counting ? (long double)steady.allocs / count : p99,
                           .unit = counting ? UNIT_COUNT : UNIT_NS,
                           .context = name_printf(" over %s%s", format_counted(count, kind), whose),
                           .records = records};
}

/* "span:ai", "checkpoint:boot/load", "hostcall:sqlite/open" */
static const char *full_name(const struct entry *entry) {
    const char *within = *entry->scope ? entry->scope : entry->class_name;
    return name_printf("%s:%s%s%s", entry->kind_name, within, *within ? "/" : "", entry->name);
}

static bool is_named(const struct entry *entry, const char *name) {
    return name == entry->name || name == full_name(entry) ||
           (!*entry->scope && name == name_printf("%s:%s", entry->kind_name, entry->name));
}

static struct figure entry_figure(const struct timing *timing, const struct budget *budget) {
    const struct entry *found = NULL;
    const char *list = "";
    size_t offered = 0;
    array_each (entry, &timing->entries) {
        if (entry->count <= 0) continue;
        if (!*entry->class_name) list = offer_name(list, offered++, entry->name);
        if (!is_named(entry, budget->name)) continue;
        if (found)
            return figure_absent("several entry points have that name; write %s or %s",
                                 full_name(found), full_name(entry));
        found = entry;
    }
    if (!found)
        return figure_absent("the trace has no call of an entry point `%s`%s", budget->name, list);
    struct figure figure = {.value = found->total,
                            .unit = found->in_instructions ? UNIT_INSTRUCTIONS : UNIT_NS,
                            .context =
                                name_printf(" over %s", format_counted(found->count, "call")),
                            .entry = found};
    if (budget->gauge == GAUGE_ENTRY) figure.value /= found->count;
    if (budget->gauge == GAUGE_ENTRY_P99) figure.value = found->p99;
    return figure;
}

/* A request that is stuck will take at least its age. */
static void widen_for_open(struct figure *figure) {
    const struct record_summary *records = figure->records;
    const struct spread *ended = figure->named ? &figure->named->times : &records->whole;
    if (ended->count / CALLS_FOR_EACH_OPEN >= records->open) return;
    array_each (open, &records->oldest_open) {
        long double age = 1000.0L * open->age_us;
        if ((figure->named && open->name != ended->name) || age <= figure->range.most) continue;
        figure->range.most = age;
        figure->margin = "with a request that is still open";
    }
}

struct figure time_figure(const struct timing *timing, const struct budget *budget) {
    struct figure figure =
        budget->gauge >= GAUGE_ENTRY ? entry_figure(timing, budget) : record_figure(timing, budget);
    figure_set(&figure, figure.value);
    if (budget->gauge == GAUGE_REQUEST_LIVE && figure.named && figure.named->teardown_bytes) {
        figure.range.most += figure.named->teardown_bytes;
        figure.margin =
            "with what was freed as a process ended (check while it runs, or at a snapshot)";
    }
    if (figure.records && figure.unit == UNIT_NS && (figure.named || !budget->name))
        widen_for_open(&figure);
    return figure;
}
