#include "tagger/trace/timing_rows.h"

#include "tagger/trace/records.h"

const struct groups *timing_collect(const struct timing_job *job, grouping_rule *rule) {
    job->lines->failed |= !groups_collect(&job->writer->groups, job->view, rule);
    return &job->writer->groups;
}

struct percentiles timing_write_histogram(const struct timing_job *job, const struct group *group) {
    struct histogram histogram;
    groups_histogram(&job->writer->groups, job->view, group, &histogram);
    put_begin_array(job->lines, "histogram");
    for (unsigned bucket = 0, last = 0; bucket < BUCKETS; bucket++) {
        if (!histogram.buckets[bucket]) continue;
        put_number(job->lines, NULL, bucket - last);
        put_number(job->lines, NULL, clamped(histogram.buckets[bucket]));
        last = bucket;
    }
    put_end_array(job->lines);
    return (struct percentiles){histogram_percentile(&histogram, 50, group->worst),
                                histogram_percentile(&histogram, 99, group->worst)};
}

void timing_write_rows(const struct timing_job *job, const char *key, grouping_rule *rule,
                       void (*write)(const struct timing_job *, const struct group *)) {
    const struct groups *groups = timing_collect(job, rule);
    put_begin_array(job->lines, key);
    for (uint32_t i = 0; i < groups->count; i++) {
        put_begin_object(job->lines, NULL);
        write(job, &groups->rows[i]);
        put_end_object(job->lines);
    }
    put_end_array(job->lines);
}
