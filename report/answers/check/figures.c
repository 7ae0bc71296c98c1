/* What a trace says of each kind of budget. */
#include "report/answers/check/check.h"
#include "report/answers/limits.h"

enum { NAMES_OFFERED = 12 };

#define unknown(...) ((struct figure){.unknown = name_printf(__VA_ARGS__)})

/* Adds the name at this index to a list for an error. */
static const char *offer(const char *list, size_t index, const char *name) {
    if (index < NAMES_OFFERED)
        return name_printf("%s%s%.60s", list, index ? ", " : "; it has ", name);
    return index == NAMES_OFFERED ? name_printf("%s and more", list) : list;
}

/* Of a tag, or with NULL of the whole heap. */
static struct counts counts_at(struct profile *profile, const struct snapshot *snapshot,
                               const char *tag) {
    struct moment moment = moment_at(profile, snapshot);
    if (!tag) return moment.heap;
    struct table tags = query_table(&(struct query){.keys = KEY(BY_TAG)}, &moment);
    const struct row *row = table_find(&tags, tag);
    struct counts counts = row ? row->counts : (struct counts){0};
    table_free(&tags);
    moment_free(&moment);
    return counts;
}

/* A tag may be highest when the process is not, so every sighting of it counts. */
static void raise_to_highest(struct figure *figure, const struct summary *summary,
                             const char *tag) {
    struct profile *profile = summary->moment.profile;
    const struct trace *trace = &profile->trace;
    const struct snapshot *until = figure->snapshot;
    for (const struct snapshot *snapshot = trace->snapshots.rows; snapshot <= until; snapshot++) {
        int64_t live = counts_at(profile, snapshot, tag).live_bytes;
        if (live <= figure->value) continue;
        figure->value = live;
        figure->snapshot = snapshot;
        figure->measure = COUNTER_LIVE_BYTES;
        figure->context = name_printf(" at snapshot %lld", (long long)snapshot->seq);
    }
    limits_add(&profile->limits, LIMIT_TAG_PEAK_SEEN,
               "a tag's peak is the most that it held at the process's peak, at a snapshot or at a "
               "point of the timeline");
    if (profile->rules || until != trace_last(trace)) return;
    const struct timeline *timeline = &summary->memory.timeline;
    array_each (series, &timeline->tags)
        for (size_t i = 0; series->name == tag && i < timeline->points.count; i++) {
            if (series->live_bytes[i] <= figure->value) continue;
            figure->value = series->live_bytes[i];
            figure->between_snapshots = true;
            figure->context =
                name_printf(" at %.1f s", (double)timeline->points.rows[i].time_us / 1e6);
        }
}

static struct figure missing_tag(const struct table *tags, const char *tag) {
    const char *list = "";
    array_each (row, tags) {
        if (row->name == tag && row->counts.allocs) return (struct figure){0};
        list = offer(list, (size_t)(row - tags->rows), row->name);
    }
    struct figure figure = unknown("nothing in the trace is tagged `%s`%s", tag, list);
    figure.absent = true;
    return figure;
}

static struct figure heap_figure(struct evidence *evidence, const struct budget *budget) {
    const struct moment *moment = &evidence->summary.moment;
    const char *tag = budget->name;
    struct figure figure =
        tag ? missing_tag(&evidence->summary.tables[BY_TAG], tag) : (struct figure){0};
    if (figure.unknown) return figure;
    struct counts counts = counts_at(moment->profile, moment->snapshot, tag);
    int64_t sampled = 0; /* the bytes whose errors a growth carries */
    figure.snapshot = moment->snapshot;
    figure.unit = budget->amount.unit;
    if (budget->gauge == GAUGE_PEAK) {
        figure.value = counts.at_peak_bytes;
        figure.measure = COUNTER_AT_PEAK_BYTES;
        if (tag)
            raise_to_highest(&figure, &evidence->summary, tag);
        else
            figure.error = moment->peak->peak_error_bytes;
    } else if (budget->gauge == GAUGE_GROWTH) {
        if (evidence->from >= evidence->to)
            return unknown("growth needs two snapshots, --from before --to");
        int64_t before = counts_at(moment->profile, evidence->from, tag).live_bytes;
        int64_t after = counts_at(moment->profile, evidence->to, tag).live_bytes;
        figure.value = (long double)after - before;
        sampled = wrapping_add(before, after, 1);
        figure.context = name_printf(" from snapshot %lld to %lld", (long long)evidence->from->seq,
                                     (long long)evidence->to->seq);
    } else {
        figure.value = budget->gauge == GAUGE_LIVE ? counts.live_bytes : counts.allocs;
    }
    int64_t gap = moment->profile->trace.header.sample_bytes;
    figure.error += estimate_error(gap, sampled > 0 ? sampled : (int64_t)figure.value);
    return figure;
}

static struct figure record_figure(const struct evidence *evidence, const struct budget *budget) {
    const struct timing *timing = &evidence->summary.timing;
    enum gauge gauge = budget->gauge;
    if (gauge == GAUGE_P99 && !timing->frames.whole.count == !timing->requests.whole.count)
        return unknown(timing->frames.whole.count
                           ? "the trace has frames and requests; use frame-p99 or request-p99"
                           : "the trace has no frames and no requests");
    bool frames = gauge == GAUGE_FRAME_ALLOCS || gauge == GAUGE_FRAME_P99 ||
                  (gauge == GAUGE_P99 && timing->frames.whole.count);
    const struct record_summary *records = frames ? &timing->frames : &timing->requests;
    const char *kind = records->kind;
    if (records->whole.count <= 0) return unknown("the trace has no %ss", kind);

    const struct spread *spread = budget->name ? NULL : &records->whole;
    const char *list = "";
    array_each (phase, &records->phases) {
        if (phase->name == budget->name) spread = phase;
        list = offer(list, (size_t)(phase - records->phases.rows), phase->name);
    }
    if (!spread) return unknown("no %s of the trace has a phase `%s`%s", kind, budget->name, list);
    bool counting = budget->amount.unit == UNIT_COUNT;
    return (struct figure){.value = counting ? (long double)records->allocs / spread->count
                                             : 1000.0L * spread->p99_us,
                           .unit = counting ? UNIT_COUNT : UNIT_NS,
                           .context = name_printf(" over %s", format_counted(spread->count, kind)),
                           .snapshot = evidence->summary.moment.snapshot,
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

static struct figure entry_figure(const struct evidence *evidence, const struct budget *budget) {
    const struct entry *found = NULL;
    const char *list = "";
    size_t offered = 0;
    array_each (entry, &evidence->summary.timing.entries) {
        if (entry->count <= 0) continue;
        if (!*entry->class_name) list = offer(list, offered++, entry->name);
        if (!is_named(entry, budget->name)) continue;
        if (found)
            return unknown("several entry points have that name; write %s or %s", full_name(found),
                           full_name(entry));
        found = entry;
    }
    if (!found)
        return unknown("the trace has no call of an entry point `%s`%s", budget->name, list);
    struct figure figure = {.value = found->total,
                            .unit = found->in_instructions ? UNIT_INSTRUCTIONS : UNIT_NS,
                            .context =
                                name_printf(" over %s", format_counted(found->count, "call")),
                            .entry = found};
    if (budget->gauge == GAUGE_ENTRY) figure.value /= found->count;
    if (budget->gauge == GAUGE_ENTRY_P99) figure.value = found->p99;
    return figure;
}

struct figure figure_of(struct evidence *evidence, const struct budget *budget) {
    if (budget->gauge <= GAUGE_REQUEST_ALLOCS && evidence->summary.moment.heap.allocs <= 0)
        return unknown("the trace is empty: no allocation was counted");
    if (budget->gauge >= GAUGE_ENTRY) return entry_figure(evidence, budget);
    struct figure figure = budget->gauge <= GAUGE_ALLOCS ? heap_figure(evidence, budget)
                                                         : record_figure(evidence, budget);
    figure.estimate =
        figure.unit != UNIT_NS && evidence->subject.profile->trace.header.sample_bytes > 0;
    return figure;
}
