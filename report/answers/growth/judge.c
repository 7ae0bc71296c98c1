#include "report/answers/growth/judge.h"

#include <math.h>

#include "report/model/timing.h"

enum { RECORDS_MIN = 20 }; /* with fewer frames and requests, work is counted in allocations */

static double work_at(const struct judge *judge, const struct timeline_point *point) {
    if (judge->run.work == WORK_UNKNOWN) return 0;
    return (double)(judge->run.work == WORK_RECORDS ? point->records : point->allocs);
}

double judge_work_by(const struct judge *judge, int64_t time_us) {
    const struct timeline_point *first = judge->timeline->points.rows, *at = first;
    while (at->time_us < time_us && at + 1 < first + judge->timeline->points.count) at++;
    if (at == first || at->time_us <= time_us) return work_at(judge, at);
    double share = (double)(time_us - at[-1].time_us) / (double)(at->time_us - at[-1].time_us);
    return work_at(judge, at - 1) + share * (work_at(judge, at) - work_at(judge, at - 1));
}

void judge_add_sample(struct judge *judge, int64_t time_us, double work, int64_t bytes) {
    struct samples *samples = &judge->samples;
    struct sample sample = {.seconds = (double)time_us / 1e6, .bytes = (double)bytes, .work = work};
    double latest = samples->count ? samples->rows[samples->count - 1].seconds : -1;
    if (bytes < 0 || sample.seconds < latest) return;
    samples->count -= sample.seconds == latest;
    *array_add(samples) = sample;
}

void judge_add_point(struct judge *judge, const struct timeline_point *point, int64_t bytes) {
    judge_add_sample(judge, point->time_us, work_at(judge, point), bytes);
}

void judge_date_last_gain(struct judge *judge) {
    struct samples *samples = &judge->samples;
    const struct timeline *timeline = judge->timeline;
    const struct timeline_point *points = timeline->points.rows;
    size_t count = timeline->points.count, at = count;
    while (at && points[at - 1].seq >= 0) at--;
    if (at < 3 || at == count || samples->count < 3) return;
    double spacing = (double)(points[at - 1].time_us - points[at - 3].time_us) / 2e6;
    struct sample last = samples->rows[samples->count - 1],
                  *before = &samples->rows[samples->count - 2];
    if (spacing <= 0 || last.seconds - before->seconds < 4 * spacing) return;
    before[1] = (struct sample){.seconds = before->seconds + spacing,
                                .bytes = fmax(last.bytes, before->bytes),
                                .work = last.work};
    *array_add(samples) = last;
}

/* Serving a connection allocates, so those beyond the later allocations came early. */
static bool served_early(const struct judge *judge, const struct trace *trace) {
    int64_t end_us = (int64_t)(judge->run.seconds * 1e6);
    double early = judge_work_by(judge, end_us / 3) - judge_work_by(judge, end_us);
    struct timing timing = timing_at(trace, trace_last(trace));
    array_each (entry, &timing.entries)
        if (*entry->class_name && starts_with(entry->name, "accept"))
            early += (double)entry->count - (double)entry->errors;
    timing_free(&timing);
    return early >= RECORDS_MIN;
}

struct judge judge_open(const struct trace *trace, const struct timeline *timeline,
                        int64_t last_us) {
    const struct timeline_point *end = &timeline->points.rows[timeline->points.count - 1];
    struct judge judge = {.timeline = timeline,
                          .run = {.seconds = (double)end->time_us / 1e6,
                                  .last_seconds = (double)last_us / 1e6,
                                  .ended = trace->fate == FATE_EXITED || trace->fate == FATE_EXECED,
                                  .work = !timeline->has_work           ? WORK_UNKNOWN
                                          : end->records >= RECORDS_MIN ? WORK_RECORDS
                                                                        : WORK_ALLOCATIONS}};
    if (judge.run.work == WORK_ALLOCATIONS) judge.run.served_early = served_early(&judge, trace);
    return judge;
}
