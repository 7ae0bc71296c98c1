/* From one process's timeline to the samples of one figure at a time, each with the work done. */
#pragma once

#include "report/answers/growth/course.h"
#include "report/model/timeline.h"

struct judge {
    const struct timeline *timeline;
    struct judged_run run;
    struct samples samples;
    double idle_from, idle_work; /* when its longest idle spell began, or 0; and the work by then */
    struct map growing_tags;     /* by name: those that a steady site is in */
};

struct judge judge_open(const struct trace *trace, const struct timeline *timeline,
                        int64_t last_us);

/* Between two points, work is taken to be even. */
double judge_work_by(const struct judge *judge, int64_t time_us);

/* Of two at one time, the later stands. A negative figure is unknown, and left out. */
void judge_add_sample(struct judge *judge, int64_t time_us, double work, int64_t bytes);
void judge_add_point(struct judge *judge, const struct timeline_point *point, int64_t bytes);

/* A busy process takes points, and an idle one none. So a small gain that is first seen after an
 * idle spell was made just before it. This adds a sample there. */
void judge_date_last_gain(struct judge *judge);
