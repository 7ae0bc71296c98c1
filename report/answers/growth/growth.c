#include "report/answers/growth/growth.h"

#include <math.h>
#include <string.h>

#include "report/answers/growth/course.h"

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

/* A site's bytes at each time of the histories, and then at the last snapshot. */
struct site_history {
    int64_t live_bytes[HISTORY_POINTS + 1];
    const char *tag; /* of its stack that gained most */
    int64_t most_gained;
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

static uint64_t cell_key(const struct cell *cell) {
    uint64_t key = key_join(key_join(0, cell->node), cell->thread);
    return key_join(key_join(key, cell->pushed_tag), cell->scope_tag);
}

typedef ARRAY(struct site_history) site_histories;

/* One for each row that it adds to `sites`. */
static site_histories sum_sites(struct moment *last, const struct timeline *timeline,
                                struct table *sites) {
    struct grouper grouper = grouper_open(&(struct query){.keys = KEY(BY_SITE)}, last);
    site_histories sums = {0};
    struct map site_of_cell = {0};
    array_each (history, &timeline->histories) {
        const struct row *site = grouper_add(&grouper, sites, &history->cell, 1);
        array_reach(&sums, sites->count);
        struct site_history *sum = &sums.rows[site - sites->rows];
        *map_slot(&site_of_cell, cell_key(&history->cell)) = (uint32_t)(site - sites->rows) + 1;
        for (size_t i = 0; i < HISTORY_POINTS; i++) {
            sum->live_bytes[i] = sane_figure(sum->live_bytes[i] + history->live_bytes[i]);
            int64_t gained = history->live_bytes[i] - history->live_bytes[0];
            if (gained <= sum->most_gained) continue;
            sum->most_gained = gained;
            sum->tag = trace_tag_name(&last->profile->trace, history->cell.tag);
        }
    }
    const struct cells *cells = moment_cells(last);
    array_each (cell, cells) {
        uint32_t site = map_get(&site_of_cell, cell_key(cell));
        if (!site) continue;
        int64_t *final = &sums.rows[site - 1].live_bytes[HISTORY_POINTS];
        *final = sane_figure(*final + sane_figure(cell->counts.live_bytes));
    }
    map_free(&site_of_cell);
    grouper_close(&grouper);
    return sums;
}

static void judge_sites(struct judge *judge, struct moment *last, struct trends *trends) {
    const struct timeline *timeline = judge->timeline;
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    double work[HISTORY_POINTS] = {0};
    for (size_t i = 0; i < timeline->history_us.count; i++)
        work[i] = work_by(judge, timeline->history_us.rows[i]);
    struct table sites = {0};
    site_histories sums = sum_sites(last, timeline, &sites);
    array_each (sum, &sums) {
        add_sample(judge, 0, 0, 0);
        for (size_t i = 0; i < timeline->history_us.count; i++)
            add_sample(judge, timeline->history_us.rows[i], work[i], sum->live_bytes[i]);
        add_point(judge, end, sum->live_bytes[HISTORY_POINTS]);
        const struct row *site = &sites.rows[sum - sums.rows];
        struct trend *trend = judge_row(judge, site->name, trends);
        if (trend) trend->place = site->site;
        if (trend && trend->course == COURSE_STEADY)
            *map_slot(&judge->growing_tags, (uintptr_t)sum->tag) = 1;
    }
    free(sums.rows);
    table_free(&sites);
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
    if (judge->timeline->histories.count) judge_sites(judge, same ? moment : &last, &growth->sites);
    moment_free(&last);
    judge_tags(judge, &growth->tags);
    trends_sort(&growth->sites);
    trends_sort(&growth->tags);
    if (judge->growing_tags.count ||
        (growth->tags.count && growth->tags.rows->course == COURSE_STEADY))
        deny_level(&growth->heap);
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
}
