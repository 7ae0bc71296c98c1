#include <math.h>
#include <string.h>

#include "report/analysis/estimate.h"
#include "report/analysis/sites.h"
#include "report/memory/course.h"
#include "report/memory/figures.h"
#include "tagger/format/memory.h"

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

/* Of the samples added since the last. */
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

struct site_history {
    const struct place *place;
    double bytes[HISTORY_POINTS];
};

static void judge_sites(struct judge *judge, struct profile *profile, struct trends *trends) {
    const json_t *stacks = json_object_get(profile->trace.timeline, "stacks");
    const json_t *times = json_object_get(stacks, "time_us");
    const json_t *rows = json_object_get(stacks, "rows");
    ARRAY(struct site_history) sites = {0};
    struct map index = {0};
    if (json_array_size(rows)) profile_need_stacks(profile);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const struct place *place =
            site_of(profile->sites, cell_named_by(row, &profile->stacks).node);
        uint32_t *slot = map_slot(&index, site_key(place));
        if (!*slot) *slot = (uint32_t)sites.count + 1;
        array_reach(&sites, *slot);
        sites.rows[*slot - 1].place = place;
        for (size_t point = 0; point < HISTORY_POINTS; point++)
            sites.rows[*slot - 1].bytes[point] +=
                (double)figure_in(row, CELL_NAMING_COLUMNS + point);
    }
    array_each (site, &sites) {
        for (size_t point = 0; point < json_array_size(times) && point < HISTORY_POINTS; point++)
            add_sample(judge, figure_in(times, point), fmin(site->bytes[point], 0x1p62));
        struct trend trend = verdict(judge, site->place->function);
        trend.place = site->place;
        if (trend.course) *array_add(trends) = trend;
    }
    array_sort(trends, by_interest);
    free(sites.rows);
    map_free(&index);
}

struct growth growth_of(struct profile *profile, const struct timeline *timeline) {
    int64_t to_us = timeline->points.rows[timeline->points.count - 1].time_us;
    struct growth growth = {.from_us = (int64_t)((double)to_us * WARM_UP), .to_us = to_us};
    enum fate fate = profile->trace.fate;
    struct judge judge = {.seconds = (double)to_us / 1e6,
                          .ended = fate == FATE_EXITED || fate == FATE_EXECED};
    array_each (point, &timeline->points)
        add_sample(&judge, point->time_us, (double)point->rss_bytes);
    growth.rss = verdict(&judge, name_of("RSS"));
    array_each (point, &timeline->points)
        add_sample(&judge, point->time_us, (double)point->mapped_bytes);
    growth.mapped = verdict(&judge, name_of("mappings"));

    judge.sample_bytes = profile->trace.header.sample_bytes;
    array_each (point, &timeline->points)
        add_sample(&judge, point->time_us, (double)point->live_bytes);
    growth.judged = course_can_judge(&judge.samples, judge.seconds);
    growth.heap = verdict(&judge, name_of("heap"));
    if (growth.judged) {
        judge_tags(&judge, timeline, &growth.tags);
        judge_sites(&judge, profile, &growth.sites);
    }
    free(judge.samples.rows);
    return growth;
}

void growth_free(struct growth *growth) {
    free(growth->tags.rows);
    free(growth->sites.rows);
    *growth = (struct growth){0};
}

struct memory memory_at(struct profile *profile, const struct snapshot *snapshot) {
    struct memory memory = {.rss = rss_account_at(&profile->trace, snapshot),
                            .mappings = mappings_at(profile, snapshot),
                            .timeline = timeline_of(&profile->trace)};
    memory.growth = growth_of(profile, &memory.timeline);
    return memory;
}

void memory_free(struct memory *memory) {
    mappings_free(&memory->mappings);
    timeline_free(&memory->timeline);
    growth_free(&memory->growth);
}
