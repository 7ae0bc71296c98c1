/* What one process's heap says of a budget. */
#include <math.h>

#include "report/answers/check/sampling.h"
#include "report/answers/memory.h"
#include "report/base/printable.h"
#include "report/model/timeline.h"
#include "report/query/retag.h"

const char trace_is_empty[] = "the trace is empty: no allocation was counted";
const char tag_is_absent[] = "nothing is so tagged";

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

/* What a tag, or the whole heap, can never have held more than. */
static long double ceiling_of(const struct witness *witness, const char *tag,
                              struct counts counts) {
    const struct moment *moment = &witness->moment;
    int64_t peak =
        saturating_add(sane_figure(moment->heap.at_peak_bytes), moment->peak->peak_error_bytes);
    return tag && counts.alloc_bytes < peak ? counts.alloc_bytes : peak;
}

static void raise_to_snapshots(struct figure *figure, const struct moment *moment,
                               const char *tag) {
    const struct snapshot *snapshot = moment->profile->trace.snapshots.rows;
    for (; snapshot <= moment->snapshot; snapshot++) {
        int64_t live = counts_at(moment->profile, snapshot, tag).live_bytes;
        if (live <= figure->value) continue;
        figure->value = live;
        figure->seq = snapshot->seq;
        figure->measure = COUNTER_LIVE_BYTES;
        figure->context = name_printf(" at snapshot %lld", (long long)snapshot->seq);
    }
}

static void raise_between_snapshots(struct figure *figure, int64_t bytes, const char *context) {
    figure->value = bytes;
    figure->between_snapshots = true;
    figure->context = context;
}

/* A tag that was still climbing at its highest point, and had fallen by the next, may have climbed
 * on between the two. Gives its last step. */
static int64_t unseen_climb(const int64_t *bytes, size_t at, size_t count) {
    bool climbing = at >= 2 && bytes[at - 2] < bytes[at - 1] && bytes[at - 1] < bytes[at];
    return climbing && at + 1 < count && bytes[at + 1] < bytes[at] ? bytes[at] - bytes[at - 1] : 0;
}

/* Gives the unseen_climb of the point that raised the figure, or 0. */
static int64_t raise_to_timeline(struct figure *figure, const struct moment *moment,
                                 const char *tag) {
    const struct trace *trace = &moment->profile->trace;
    int64_t until_us =
        moment->snapshot == trace_last(trace) ? INT64_MAX : moment->snapshot->time_us;
    struct timeline timeline = timeline_of(trace);
    int64_t climb = 0;
    array_each (series, &timeline.tags)
        for (size_t i = 0; series->name == tag && i < timeline.points.count; i++) {
            int64_t time_us = timeline.points.rows[i].time_us;
            if (time_us > until_us || series->live_bytes[i] <= figure->value) continue;
            raise_between_snapshots(figure, series->live_bytes[i],
                                    name_printf(" at %.1f s", (double)time_us / 1e6));
            climb = unseen_climb(series->live_bytes, i, timeline.points.count);
        }
    timeline_free(&timeline);
    return climb;
}

struct tagged_cells {
    int64_t block_bytes; /* one of the tag's blocks was at least this large */
    bool gained, lost;   /* under fresh rules, a cell that the process tagged otherwise */
};

static struct tagged_cells read_cells(struct moment *moment, const char *tag) {
    struct tagged_cells found = {0};
    const struct cells *cells = moment_cells(moment);
    struct profile *profile = moment->profile;
    array_each (cell, cells) {
        if (cell->counts.allocs <= 0) continue;
        bool was = trace_tag_name(&profile->trace, cell->tag) == tag;
        bool is = profile->retagger ? retagger_tag(profile->retagger, cell) == tag : was;
        found.gained |= is && !was;
        found.lost |= was && !is;
        int64_t mean = cell->counts.alloc_bytes / cell->counts.allocs;
        if (is && mean > found.block_bytes) found.block_bytes = mean;
    }
    return found;
}

/* A tag may be highest when the process is not, so every sighting of it counts. The timeline has
 * the process's own tags, so under fresh rules it may not be the tag's. */
static void find_tags_peak(struct figure *figure, struct witness *witness, const char *tag,
                           struct counts counts) {
    struct moment *moment = &witness->moment;
    limits_add(&moment->profile->limits, LIMIT_TAG_PEAK_SEEN,
               "a tag's peak is the most that it held at the process's peak, at a snapshot or at a "
               "point of the timeline");
    raise_to_snapshots(figure, moment, tag);
    struct tagged_cells cells = read_cells(moment, tag);
    int64_t climb = cells.lost ? 0 : raise_to_timeline(figure, moment, tag);
    if (cells.block_bytes > figure->value)
        raise_between_snapshots(figure, cells.block_bytes, " in one block");
    figure_set(figure, figure->value);
    long double ceiling = fmaxl(figure->value, ceiling_of(witness, tag, counts));
    if (cells.gained || cells.lost) {
        figure->range.most = ceiling;
        figure->margin =
            "with no timeline for a tag from --rules (give the rules to `heaptag run`)";
    } else if (moment->profile->trace.thinned) {
        figure->range.most = ceiling;
        figure->margin = "with snapshots thinned away (--trace-max)";
    } else if (climb) {
        figure->range.most = fminl(ceiling, figure->value + climb);
        figure->margin = "between two points of the timeline (a shorter --interval would tell)";
    }
}

static void find_peak(struct figure *figure, struct witness *witness, const char *tag,
                      struct counts counts) {
    figure_set(figure, counts.at_peak_bytes);
    figure->measure = COUNTER_AT_PEAK_BYTES;
    if (tag) {
        find_tags_peak(figure, witness, tag, counts);
    } else if (witness->moment.peak->peak_error_bytes) {
        figure->slack_below = figure->slack_above = witness->moment.peak->peak_error_bytes;
        figure->margin = "with several threads";
    }
}

/* By the labels that were asked for, where these snapshots have them. */
static const char *describe_span(const struct witness *witness) {
    const char *from = witness->question->from_label ? witness->from->label : NULL;
    const char *to = witness->question->to_label ? witness->to->label : NULL;
    return name_printf(
        " from %s to %s",
        from ? name_printf("`%s`", printable(from))
             : name_printf("snapshot %lld", (long long)witness->from->seq),
        to ? name_printf("`%s`", printable(to))
           : name_printf("%s%lld", from ? "snapshot " : "", (long long)witness->to->seq));
}

/* Gives the bytes whose errors the growth carries. */
static long double find_growth(struct figure *figure, const struct witness *witness,
                               const char *tag) {
    long double before = counts_at(witness->moment.profile, witness->from, tag).live_bytes;
    long double after = counts_at(witness->moment.profile, witness->to, tag).live_bytes;
    figure_set(figure, after - before);
    figure->from_seq = witness->from->seq;
    figure->seq = witness->to->seq;
    figure->context = describe_span(witness);
    return before + after;
}

static void widen_for_sampling(struct figure *figure, const struct moment *moment, enum gauge gauge,
                               long double grown_bytes) {
    int64_t gap = moment->profile->trace.header.sample_bytes;
    struct range *range = &figure->range;
    figure->estimate = true;
    if (!figure->margin || gauge != GAUGE_PEAK || range->most == figure->value)
        figure->margin = "as an estimate";
    if (gauge == GAUGE_ALLOCS) {
        range->least = sampled_count_least(range->least, heaviest_sample(moment));
        figure->may_be_more = counts_were_sampled;
    } else if (gauge == GAUGE_GROWTH) {
        long double error = sampled_bytes(grown_bytes, gap).most - grown_bytes;
        *range = (struct range){range->least - error, range->most + error};
    } else {
        range->least =
            (gauge == GAUGE_PEAK ? sampled_peak : sampled_bytes)(range->least, gap).least;
        range->most = sampled_bytes(range->most, gap).most;
    }
}

static struct counts arenas_at(struct profile *profile, const struct snapshot *snapshot) {
    struct moment moment = moment_at(profile, snapshot);
    return python_arenas_at(&moment);
}

/* The objects that Python keeps out of the heap can take no more than its arenas. */
static void widen_for_python(struct figure *figure, const struct witness *witness,
                             enum gauge gauge) {
    struct profile *profile = witness->moment.profile;
    struct counts arenas = python_arenas_at(&witness->moment);
    int64_t bytes = gauge == GAUGE_PEAK ? arenas.at_peak_bytes : arenas.live_bytes;
    if (gauge == GAUGE_GROWTH)
        bytes = arenas_at(profile, witness->to).live_bytes -
                arenas_at(profile, witness->from).live_bytes;
    if (bytes <= 0) return;
    figure->slack_above += bytes;
    figure->margin = "with the small objects in Python's arenas";
}

/* Without the snapshot there is no figure, but the whole run still bounds it. */
static void bound_unseen(struct figure *figure, const struct witness *witness,
                         const struct budget *budget, struct counts counts) {
    figure->absent = "no process has the snapshots that were asked for";
    figure->range.most =
        budget->gauge == GAUGE_ALLOCS ? counts.allocs : ceiling_of(witness, budget->name, counts);
    figure->margin = "with no such snapshot in this process";
}

struct figure size_figure(struct witness *witness, const struct budget *budget) {
    const struct moment *moment = &witness->moment;
    const char *tag = budget->name;
    enum gauge gauge = budget->gauge;
    struct counts counts = counts_at(moment->profile, moment->snapshot, tag);
    struct figure figure = {.unit = budget_kinds[gauge].unit, .seq = moment->snapshot->seq};
    long double grown_bytes = 0;
    if (moment->heap.allocs <= 0)
        figure.absent = trace_is_empty;
    else if (tag && !counts.allocs)
        figure.absent = tag_is_absent;
    else if (witness->lacks_to || (gauge == GAUGE_GROWTH && witness->lacks_from))
        bound_unseen(&figure, witness, budget, counts);
    else if (gauge == GAUGE_GROWTH && witness->from >= witness->to)
        figure.absent = "growth needs two snapshots, --from before --to";
    else if (gauge == GAUGE_GROWTH)
        grown_bytes = find_growth(&figure, witness, tag);
    else if (gauge == GAUGE_LOST)
        find_lost(&figure, witness, tag);
    else if (gauge == GAUGE_PEAK)
        find_peak(&figure, witness, tag, counts);
    else
        figure_set(&figure, gauge == GAUGE_LIVE ? counts.live_bytes : counts.allocs);

    if (moment->profile->trace.header.sample_bytes > 0)
        widen_for_sampling(&figure, moment, gauge, grown_bytes);
    /* An arena has the tag of whoever opened it, and the objects of any. */
    if ((!figure.absent || figure.absent == tag_is_absent) && gauge != GAUGE_ALLOCS &&
        gauge != GAUGE_LOST)
        widen_for_python(&figure, witness, gauge);
    return figure;
}
