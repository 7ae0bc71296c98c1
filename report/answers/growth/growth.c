#include "report/answers/growth/growth.h"

#include <math.h>
#include <string.h>

#include "report/answers/growth/course.h"
#include "report/answers/growth/sites.h"

enum {
    RECORDS_MIN = 20, /* with fewer frames and requests, work is counted in allocations */
    LISTED_RISE_BYTES = 256 << 10,
};

struct judge {
    const struct timeline *timeline;
    struct judged_run run;
    struct samples samples;
    struct map growing_tags; /* by name: those that a steady site is in */
};

static double work_at(const struct judge *judge, const struct timeline_point *point) {
    if (judge->run.work == WORK_UNKNOWN) return 0;
    return (double)(judge->run.work == WORK_RECORDS ? point->records : point->allocs);
}

/* Between two points, work is taken to be even. */
static double work_by(const struct judge *judge, int64_t time_us) {
    const struct timeline_point *first = judge->timeline->points.rows, *at = first;
    while (at->time_us < time_us && at + 1 < first + judge->timeline->points.count) at++;
    if (at == first || at->time_us <= time_us) return work_at(judge, at);
    double share = (double)(time_us - at[-1].time_us) / (double)(at->time_us - at[-1].time_us);
    return work_at(judge, at - 1) + share * (work_at(judge, at) - work_at(judge, at - 1));
}

/* Of two at one time, the later stands. */
static void add_sample(struct judge *judge, int64_t time_us, double work, int64_t bytes) {
    struct samples *samples = &judge->samples;
    struct sample sample = {.seconds = (double)time_us / 1e6, .bytes = (double)bytes, .work = work};
    double latest = samples->count ? samples->rows[samples->count - 1].seconds : -1;
    if (bytes < 0 || sample.seconds < latest) return;
    samples->count -= sample.seconds == latest;
    *array_add(samples) = sample;
}

static void add_point(struct judge *judge, const struct timeline_point *point, int64_t bytes) {
    add_sample(judge, point->time_us, work_at(judge, point), bytes);
}

/* Judges the samples that were added since the last verdict. */
static struct trend verdict(struct judge *judge, const char *name) {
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

static void deny_level(struct trend *trend) {
    if (trend->course != COURSE_LEVELLED) return;
    trend->course = COURSE_NONE;
    trend->reason = REASON_PART_GROWS;
}

static void judge_tags(struct judge *judge, struct trends *trends) {
    const struct timeline *timeline = judge->timeline;
    array_each (series, &timeline->tags) {
        for (size_t i = 0; i < timeline->points.count; i++)
            add_point(judge, &timeline->points.rows[i], series->live_bytes[i]);
        struct trend *trend = judge_row(judge, series->name, trends);
        if (trend && map_get(&judge->growing_tags, (uintptr_t)series->name)) deny_level(trend);
    }
}

static void judge_sites(struct judge *judge, struct moment *last, bool of_mappings,
                        struct trends *trends) {
    const struct timeline *timeline = judge->timeline;
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    double work[HISTORY_POINTS] = {0};
    for (size_t i = 0; i < timeline->history_us.count; i++)
        work[i] = work_by(judge, timeline->history_us.rows[i]);
    struct site_histories sums = site_histories_of(last, timeline, of_mappings);
    array_each (sum, &sums) {
        add_sample(judge, 0, 0, 0);
        for (size_t i = 0; i < timeline->history_us.count; i++)
            add_sample(judge, timeline->history_us.rows[i], work[i], sum->live_bytes[i]);
        add_point(judge, end, sum->final_bytes);
        struct trend *trend = judge_row(judge, sum->name, trends);
        if (trend) trend->place = sum->place;
        if (trend && trend->course == COURSE_STEADY && !of_mappings)
            *map_slot(&judge->growing_tags, (uintptr_t)sum->tag) = 1;
    }
    free(sums.rows);
    trends_sort(trends);
}

/* Older traces know heaptag's own memory only at snapshots, so a rise must be well above all that
 * it gained. Snapshots measure it otherwise than points do, and taking one adds to it. */
static struct trend judge_rss(struct judge *judge) {
    int64_t own_bytes = 0, most_own = 0;
    bool subtracted = judge->timeline->has_work;
    array_each (point, &judge->timeline->points) {
        if (point->own_bytes > most_own) most_own = point->own_bytes;
        if (point->rss_bytes == UNKNOWN_BYTES) continue;
        if (point->seq < 0) own_bytes = point->own_bytes;
        subtracted &= point->seq >= 0 || own_bytes;
        int64_t own = point->own_bytes > own_bytes ? point->own_bytes : own_bytes;
        add_point(judge, point,
                  sane_figure(point->rss_bytes - (judge->timeline->has_work ? own : 0)));
    }
    struct trend trend = judge_total(judge, "RSS");
    if (!subtracted && (trend.course || trend_is_open(&trend)) &&
        (!most_own || trend.gained_bytes < 2 * most_own))
        trend = (struct trend){
            .reason = REASON_OWN_UNKNOWN, .name = trend.name, .live_bytes = trend.live_bytes};
    return trend;
}

static int rank_of(const struct trend *trend) {
    return trend->course ? (int)trend->course : COURSE_LEVELLED + 2 - trend_is_open(trend);
}

static int by_interest(const void *a, const void *b) {
    const struct trend *left = a, *right = b;
    return ORDER(rank_of(left), rank_of(right))
               ?: ORDER(right->bytes_per_second, left->bytes_per_second)
               ?: left->course ? ORDER(right->live_bytes, left->live_bytes)
                               : ORDER(right->gained_bytes, left->gained_bytes)
               ?: strcmp(left->name, right->name);
}

void trends_sort(struct trends *trends) {
    array_sort(trends, by_interest);
}

static void judge_parts(struct judge *judge, struct moment *moment, struct growth *growth) {
    struct moment last = moment_at(moment->profile, trace_last(&moment->profile->trace));
    bool same = moment->snapshot == last.snapshot && !moment->emptied;
    judge_sites(judge, same ? moment : &last, false, &growth->sites);
    judge_tags(judge, &growth->tags);
    judge->run.sample_bytes = 0;
    judge_sites(judge, &last, true, &growth->mapped_sites);
    moment_free(&last);
    trends_sort(&growth->tags);
    if (trends_steadiest(&growth->sites) || trends_steadiest(&growth->tags))
        deny_level(&growth->heap);
    if (trends_steadiest(&growth->mapped_sites)) deny_level(&growth->mapped);
}

struct growth growth_of(struct moment *moment, const struct timeline *timeline, int64_t last_us) {
    const struct trace *trace = &moment->profile->trace;
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    struct judge judge = {.timeline = timeline,
                          .run = {.seconds = (double)end->time_us / 1e6,
                                  .last_seconds = (double)last_us / 1e6,
                                  .ended = trace->fate == FATE_EXITED || trace->fate == FATE_EXECED,
                                  .work = !timeline->has_work           ? WORK_UNKNOWN
                                          : end->records >= RECORDS_MIN ? WORK_RECORDS
                                                                        : WORK_ALLOCATIONS}};
    bool part = last_us && last_us < end->time_us;
    struct growth growth = {.from_us = part ? end->time_us - last_us : end->time_us / 3,
                            .to_us = end->time_us,
                            .last_us = last_us,
                            .processes = 1};
    growth.rss = judge_rss(&judge);
    array_each (point, &timeline->points) add_point(&judge, point, point->mapped_bytes);
    growth.mapped = judge_total(&judge, "mappings");

    judge.run.sample_bytes = trace->header.sample_bytes;
    array_each (point, &timeline->points) add_point(&judge, point, point->live_bytes);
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
