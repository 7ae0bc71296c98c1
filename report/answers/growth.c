#include <math.h>
#include <string.h>

#include "report/answers/course.h"
#include "report/answers/limits.h"

struct judge {
    double seconds;
    bool ended;
    struct samples samples;
    int64_t sample_bytes; /* if the samples are estimates */
};

static void add_sample(struct judge *judge, int64_t time_us, double bytes) {
    struct samples *samples = &judge->samples;
    struct sample sample = {(double)time_us / 1e6, bytes};
    if (bytes >= 0 &&
        (!samples->count || sample.seconds > samples->rows[samples->count - 1].seconds))
        *array_add(samples) = sample;
}

/* Judges the samples that were added since the last verdict, and forgets them. */
static struct trend verdict(struct judge *judge, const char *name) {
    struct trend trend = course_of(&judge->samples, judge->seconds, judge->ended);
    double gain = trend.bytes_per_second * judge->seconds * (1 - WARM_UP);
    if (trend.course == COURSE_STEADY && judge->sample_bytes &&
        gain < (double)estimate_error(judge->sample_bytes, trend.live_bytes))
        trend = (struct trend){.live_bytes = trend.live_bytes};
    trend.name = name;
    judge->samples.count = 0;
    return trend;
}

static int by_interest(const void *a, const void *b) {
    const struct trend *left = a;
    const struct trend *right = b;
    int order = ORDER(right->bytes_per_second, left->bytes_per_second);
    if (!order) order = ORDER(right->live_bytes, left->live_bytes);
    return order ? order : strcmp(left->name, right->name);
}

static void judge_tags(struct judge *judge, const struct timeline *timeline,
                       struct trends *trends) {
    array_each (series, &timeline->tags) {
        for (size_t i = 0; i < timeline->points.count; i++)
            add_sample(judge, timeline->points.rows[i].time_us, (double)series->live_bytes[i]);
        struct trend trend = verdict(judge, series->name);
        if (trend.course) *array_add(trends) = trend;
    }
    array_sort(trends, by_interest);
}

static void judge_sites(struct judge *judge, const struct moment *moment,
                        const struct timeline *timeline, struct trends *trends) {
    struct grouper grouper = grouper_open(&(struct query){.keys = KEY(BY_SITE)}, moment);
    struct table sites = {0};
    ARRAY(struct cell_history) sums = {0}; /* for each row of `sites` */
    array_each (history, &timeline->histories) {
        const struct row *site = grouper_add(&grouper, &sites, &history->cell, 1);
        array_reach(&sums, sites.count);
        int64_t *sum = sums.rows[site - sites.rows].live_bytes;
        for (size_t i = 0; i < HISTORY_POINTS; i++)
            sum[i] = sane_figure(sum[i] + history->live_bytes[i]);
    }
    for (size_t site = 0; site < sums.count; site++) {
        for (size_t i = 0; i < timeline->history_us.count; i++)
            add_sample(judge, timeline->history_us.rows[i], (double)sums.rows[site].live_bytes[i]);
        struct trend trend = verdict(judge, sites.rows[site].name);
        trend.place = sites.rows[site].site;
        if (trend.course) *array_add(trends) = trend;
    }
    array_sort(trends, by_interest);
    free(sums.rows);
    table_free(&sites);
    grouper_close(&grouper);
}

static struct growth growth_of(const struct moment *moment, const struct timeline *timeline) {
    int64_t to_us = timeline->points.rows[timeline->points.count - 1].time_us;
    struct growth growth = {.from_us = (int64_t)((double)to_us * WARM_UP), .to_us = to_us};
    enum fate fate = moment->profile->trace.fate;
    struct judge judge = {.seconds = (double)to_us / 1e6,
                          .ended = fate == FATE_EXITED || fate == FATE_EXECED};
    array_each (point, &timeline->points)
        add_sample(&judge, point->time_us, (double)point->rss_bytes);
    growth.rss = verdict(&judge, name_of("RSS"));
    array_each (point, &timeline->points)
        add_sample(&judge, point->time_us, (double)point->mapped_bytes);
    growth.mapped = verdict(&judge, name_of("mappings"));

    judge.sample_bytes = moment->profile->trace.header.sample_bytes;
    array_each (point, &timeline->points)
        add_sample(&judge, point->time_us, (double)point->live_bytes);
    growth.judged = course_can_judge(&judge.samples, judge.seconds);
    growth.heap = verdict(&judge, name_of("heap"));
    if (growth.judged) {
        judge_tags(&judge, timeline, &growth.tags);
        judge_sites(&judge, moment, timeline, &growth.sites);
    }
    free(judge.samples.rows);
    return growth;
}

struct memory memory_at(struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    struct memory memory = {.rss = rss_account_at(trace, moment->snapshot),
                            .mappings = mappings_at(moment),
                            .timeline = timeline_of(trace)};
    memory.growth = growth_of(moment, &memory.timeline);
    return memory;
}

void memory_free(struct memory *memory) {
    mappings_free(&memory->mappings);
    timeline_free(&memory->timeline);
    free(memory->growth.tags.rows);
    free(memory->growth.sites.rows);
}
