#include "report/answers/growth/growth.h"

#include <math.h>

#include "report/answers/growth/imports.h"
#include "report/answers/growth/judge.h"
#include "report/answers/growth/sites.h"

enum {
    EXIT_BYTES = 2 << 20,
    RSS_GAIN_BYTES_MIN = 512 << 10, /* a busy process keeps touching a few more of its pages */
    LISTED_RISE_BYTES = 256 << 10,
};

/* Judges the samples that were added since the last verdict. */
static struct trend verdict(struct judge *judge, const char *name) {
    judge_date_last_gain(judge);
    struct trend trend = course_of(&judge->samples, judge->run);
    trend.name = name;
    trend.processes = 1;
    return trend;
}

static struct trend judge_total(struct judge *judge, const char *name) {
    struct trend trend = verdict(judge, name_of(name));
    judge->samples.count = 0;
    return trend;
}

static bool has_risen(const struct samples *samples) {
    for (size_t i = 2; i < samples->count; i++)
        if (samples->rows[i].bytes >= samples->rows[1].bytes + LISTED_RISE_BYTES) return true;
    return false;
}

/* The row, or NULL for a figure of no interest. */
static struct trend *judge_row(struct judge *judge, const char *name, struct trends *trends) {
    struct trend trend = verdict(judge, name);
    bool listed = trend.course || trend_is_open(&trend) || has_risen(&judge->samples);
    judge->samples.count = 0;
    if (!listed) return NULL;
    struct trend *row = array_add(trends);
    *row = trend;
    return row;
}

static void judge_tags(struct judge *judge, struct trends *trends) {
    const struct timeline *timeline = judge->timeline;
    array_each (series, &timeline->tags) {
        for (size_t i = 0; i < timeline->points.count; i++)
            judge_add_point(judge, &timeline->points.rows[i], series->live_bytes[i]);
        struct trend *trend = judge_row(judge, series->name, trends);
        if (trend && map_get(&judge->growing_tags, (uintptr_t)series->name))
            trend_deny_level(trend);
    }
}

/* What the samples gained in the time of a total's verdict, and their largest step in it. */
static double gain_within(const struct samples *samples, const struct trend *total, double *step) {
    struct stretch all = {samples->rows, samples->rows + samples->count};
    /* The sample at the very end may be from after a teardown. */
    struct stretch time =
        stretch_between(all, (double)total->from_us / 1e6, (double)(total->to_us - 1) / 1e6);
    for (const struct sample *at = time.first + 1; at < time.end; at++)
        *step = fmax(*step, at->bytes - at[-1].bytes);
    return time.end[-1].bytes - time.first->bytes;
}

/* A site has fewer points than a total, and gets only some of the steps of one that rises in large
 * ones. So it shares the verdict of a steady total if it made much of that gain, and not at once.
 */
static struct trend share_of(const struct samples *samples, const struct trend *total) {
    if (total->course != COURSE_STEADY) return (struct trend){0};
    double step = 0, whole = (double)total->gained_bytes;
    double gain = gain_within(samples, total, &step);
    if (gain < whole / 3 || gain - step < whole / 5) return (struct trend){0};
    struct trend share = *total;
    share.gained_bytes = (int64_t)fmin(gain, whole);
    share.bytes_per_second *= fmin(gain / whole, 1);
    return share;
}

static void judge_sites(struct judge *judge, struct moment *last, bool of_mappings,
                        struct growth *growth) {
    struct trends *trends = of_mappings ? &growth->mapped_sites : &growth->sites;
    const struct timeline *timeline = judge->timeline;
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    double work[HISTORY_POINTS] = {0};
    for (size_t i = 0; i < timeline->history_us.count; i++)
        work[i] = judge_work_by(judge, timeline->history_us.rows[i]);
    struct site_histories sums = site_histories_of(last, timeline, of_mappings);
    array_each (sum, &sums) {
        judge_add_sample(judge, 0, 0, 0);
        for (size_t i = 0; i < timeline->history_us.count; i++)
            judge_add_sample(judge, timeline->history_us.rows[i], work[i], sum->live_bytes[i]);
        judge_add_point(judge, end, sum->final_bytes);
        struct trend share =
            share_of(&judge->samples, of_mappings ? &growth->mapped : &growth->heap);
        struct trend *trend = judge_row(judge, sum->name, trends);
        if (!trend) continue;
        if (share.course && !trend->course && trend->reason != REASON_SLOWING &&
            trend->reason != REASON_STOPPED_LATELY) {
            share.live_bytes = trend->live_bytes;
            share.name = trend->name;
            *trend = share;
        }
        trend->place = sum->place;
        if (trend->course == COURSE_STEADY && !of_mappings)
            *map_slot(&judge->growing_tags, (uintptr_t)sum->tag) = 1;
    }
    free(sums.rows);
    trends_sort(trends);
}

/* The first figure of files and shared memory that a point recorded, or 0. */
static int64_t first_files_bytes(const struct timeline *timeline) {
    array_each (point, &timeline->points)
        if (point->seq < 0 && point->files_bytes) return point->files_bytes;
    return 0;
}

/* Pages of files and shared memory become resident as they are touched, in each process that shares
 * them, and can't pass what is mapped. So they are left to the verdict on mappings.
 *
 * Older traces know heaptag's own memory only at snapshots, so a rise must be well above all that
 * it gained. Snapshots measure it otherwise than points do, and taking one adds to it. */
static struct trend judge_rss(struct judge *judge) {
    int64_t own_bytes = 0, most_own = 0, files_bytes = first_files_bytes(judge->timeline);
    const struct timeline_point *last =
        judge->timeline->points.rows + judge->timeline->points.count - 1;
    bool subtracted = judge->timeline->has_work;
    array_each (point, &judge->timeline->points) {
        if (point->own_bytes > most_own) most_own = point->own_bytes;
        if (point->rss_bytes == UNKNOWN_BYTES) continue;
        if (point->seq < 0) own_bytes = point->own_bytes;
        subtracted &= point->seq >= 0 || own_bytes;
        int64_t own = point->own_bytes > own_bytes ? point->own_bytes : own_bytes;
        if (files_bytes && point->files_bytes) files_bytes = point->files_bytes;
        int64_t bytes =
            sane_figure(point->rss_bytes - files_bytes - (judge->timeline->has_work ? own : 0));
        if (bytes < 0) bytes = 0;
        /* Exiting runs code for the first time. */
        const struct samples *samples = &judge->samples;
        bool exiting = judge->run.ended && point == last && samples->count > 1;
        double before = exiting ? samples->rows[samples->count - 1].bytes : INFINITY;
        if ((double)bytes > before && (double)bytes < before + EXIT_BYTES) bytes = (int64_t)before;
        judge_add_point(judge, point, bytes);
    }
    judge->run.resident = true;
    struct trend trend = judge_total(judge, "RSS");
    judge->run.resident = false;
    if (!subtracted && (trend.course || trend_is_open(&trend)) &&
        (!most_own || trend.gained_bytes < 2 * most_own))
        trend = (struct trend){
            .reason = REASON_OWN_UNKNOWN, .name = trend.name, .live_bytes = trend.live_bytes};
    if (trend.course == COURSE_STEADY && trend.gained_bytes < RSS_GAIN_BYTES_MIN)
        trend = (struct trend){.reason = REASON_SLIGHT,
                               .name = trend.name,
                               .live_bytes = trend.live_bytes,
                               .gained_bytes = trend.gained_bytes};
    return trend;
}

/* How far the heap and the mappings together rose from that time on. */
static int64_t counted_rise(const struct timeline *timeline, int64_t from_us) {
    int64_t before = 0, most = 0;
    array_each (point, &timeline->points) {
        int64_t bytes = sane_figure(point->live_bytes) + sane_figure(point->mapped_bytes);
        if (point->time_us <= from_us) before = most = bytes;
        if (bytes > most) most = bytes;
    }
    return most - before;
}

/* RSS has memory that no stack accounts for, so it is excused only by what rose with it. */
static void excuse_imports(const struct timeline *timeline, struct moment *last,
                           struct growth *growth) {
    struct trends *lists[] = {&growth->sites, &growth->tags, &growth->mapped_sites};
    struct trend *totals[] = {&growth->heap, &growth->mapped};
    bool steady = growth->rss.course == COURSE_STEADY;
    for (size_t i = 0; i < COUNT_OF(lists); i++) steady |= trends_steadiest(lists[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(totals); i++) steady |= totals[i]->course == COURSE_STEADY;
    if (!steady) return;
    struct import_shares shares = import_shares_of(last, timeline);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        array_each (trend, lists[i]) trend_excuse_imports(trend, trend->gained_bytes, shares);
        trends_sort(lists[i]);
    }
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        trend_excuse_imports(totals[i], totals[i]->gained_bytes, shares);
    int64_t counted = counted_rise(timeline, growth->rss.from_us);
    if (counted >= growth->rss.gained_bytes / 4)
        trend_excuse_imports(&growth->rss, counted, shares);
}

static void judge_parts(struct judge *judge, struct moment *moment, struct growth *growth) {
    struct moment last = moment_at(moment->profile, trace_last(&moment->profile->trace));
    bool same = moment->snapshot == last.snapshot && !moment->emptied;
    judge_sites(judge, same ? moment : &last, false, growth);
    judge_tags(judge, &growth->tags);
    judge->run.sample_bytes = 0;
    judge_sites(judge, &last, true, growth);
    trends_sort(&growth->tags);
    excuse_imports(judge->timeline, same ? moment : &last, growth);
    moment_free(&last);
    if (trends_steadiest(&growth->sites) || trends_steadiest(&growth->tags))
        trend_deny_level(&growth->heap);
    if (trends_steadiest(&growth->mapped_sites)) trend_deny_level(&growth->mapped);
}

struct growth growth_of(struct moment *moment, const struct timeline *timeline, int64_t last_us) {
    const struct trace *trace = &moment->profile->trace;
    /* Totals have no timeline, and their end alone is too little for any verdict. */
    struct timeline_point last = {.time_us = trace_last(trace)->time_us,
                                  .live_bytes = sane_figure(trace_last(trace)->heap.live_bytes),
                                  .rss_bytes = UNKNOWN_BYTES};
    struct timeline only_last = {.points = {&last, 1, 1}};
    if (!timeline->points.count) timeline = &only_last;
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    struct judge judge = judge_open(trace, timeline, last_us);
    bool part = last_us && last_us < end->time_us;
    struct growth growth = {.from_us = part ? end->time_us - last_us : end->time_us / 3,
                            .to_us = end->time_us,
                            .last_us = last_us,
                            .processes = 1};
    growth.rss = judge_rss(&judge);
    array_each (point, &timeline->points) judge_add_point(&judge, point, point->mapped_bytes);
    growth.mapped = judge_total(&judge, "mappings");

    judge.run.sample_bytes = trace->header.sample_bytes;
    array_each (point, &timeline->points) judge_add_point(&judge, point, point->live_bytes);
    growth.judged = course_can_judge(&judge.samples, &judge.run);
    growth.heap = judge_total(&judge, "heap");
    if (growth.judged) judge_parts(&judge, moment, &growth);
    free(judge.samples.rows);
    map_free(&judge.growing_tags);
    return growth;
}

void growth_free(struct growth *growth) {
    free(growth->tags.rows);
    free(growth->sites.rows);
    free(growth->mapped_sites.rows);
}
