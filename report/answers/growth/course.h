/* Telling steady growth from a cache that has levelled off, and both from noise, from a pause and
 * from a lack of work. docs/verdicts.md says what each verdict means.
 *
 * Where a program exits, a fall in the last quarter of its time and the last twentieth of its work
 * is teardown. If the work fell away when the rise stopped, the run is judged up to then. A rise
 * that ended in the first third, and began with the program or is under 1 MB, may be start-up: it
 * gets no verdict unless requests, frames or accepted connections came with it. Nothing is levelled
 * while a part of it grows steadily, nor in an older trace that doesn't record work. */
#pragma once

#include "report/answers/growth/fit.h"
#include "report/answers/growth/trend.h"

/* What a sample's `work` counts. Without either, it is 0. */
enum work_unit { WORK_UNKNOWN, WORK_ALLOCATIONS, WORK_RECORDS };

/* What is known of the run that samples are from. */
struct judged_run {
    double seconds;      /* that it lasted */
    double last_seconds; /* how much of its end to judge; 0 for all but warm-up */
    bool ended;          /* in good order, so that a fall at its end is its teardown */
    bool running;        /* so that it may be judged again */
    bool resident;       /* the figure is RSS, which rises all through any start-up */
    enum work_unit work;
    bool served_early;    /* it is known to have served clients in its first third */
    int64_t sample_bytes; /* if the figures are estimates */
};

/* Whether the run is long enough, and has samples enough, to tell anything from. */
bool course_can_judge(const struct samples *samples, const struct judged_run *run);

/* It has no name or place. The samples are changed. */
struct trend course_of(const struct samples *samples, struct judged_run run);
