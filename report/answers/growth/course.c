#include "report/answers/growth/course.h"

#include <math.h>

#include "report/answers/growth/steady.h"
#include "report/base/estimates.h"

enum {
    LEVEL_BYTES_MIN = 256 << 10,
    START_UP_BYTES = 1 << 20, /* any program may take this much to start, in any shape */
    STILL_BYTES = 4 << 10,    /* a figure that rises by less has stopped */
    WORK_MIN = 10,
    PAUSES_OUTLASTED = 4,
};

#define WARM_UP (1.0 / 3)
#define TEARDOWN_TIME 0.25
#define TEARDOWN_WORK 0.05
#define LEVEL_TIME 0.25 /* the shares of a run for which a figure must have been level */
#define LEVEL_WORK 0.25
#define SUDDEN_TIME 0.1
#define IDLE_GAIN 0.03
#define LEVEL_SCATTER 0.05

/* How a figure came to its last level. */
struct ascent {
    struct stretch all;
    const struct sample *last;
    const struct sample *top; /* the first sample at that level */
    double level, scatter;
    double highest; /* that two samples in a row reached */
};

static double course_start(const struct judged_run *run) {
    return run->last_seconds > 0 ? run->seconds - run->last_seconds : run->seconds * WARM_UP;
}

/* What was freed on the way out was held until the first sample that lacks some of it. */
static struct stretch without_teardown(struct stretch all, struct judged_run *run) {
    double from = run->seconds * (1 - TEARDOWN_TIME);
    double work = all.end[-1].work * (1 - TEARDOWN_WORK);
    struct sample *fallen = NULL;
    for (struct sample *at = all.end - 1; run->ended && at > all.first; at--) {
        if (at->seconds < from || at->work < work || at->bytes > at[-1].bytes + STILL_BYTES) break;
        if (at->bytes < at[-1].bytes - STILL_BYTES) fallen = at;
    }
    if (!fallen) return all;
    fallen->bytes = fallen[-1].bytes;
    run->seconds = fallen->seconds;
    return (struct stretch){all.first, fallen + 1};
}

static struct ascent ascent_of(struct stretch all, double seconds) {
    struct ascent ascent = {.all = all, .last = all.end - 1};
    ascent.scatter = fit_rising(stretch_between(all, seconds * WARM_UP, seconds));
    fit_rising(all);
    /* Noise bends the very end of the fitted curve upward, so the level is read before it. */
    ascent.level = (ascent.last - (ascent.scatter > 0 ? stretch_length(all) / 16 : 0))->fitted;
    double reached = ascent.level - fmax(STILL_BYTES, ascent.scatter);
    for (ascent.top = all.first; ascent.top->fitted < reached;) ascent.top++;
    for (const struct sample *at = all.first + 1; at < all.end; at++)
        ascent.highest = fmax(ascent.highest, fmin(at->bytes, at[-1].bytes));
    return ascent;
}

/* Whether work fell away when the figure stopped, so that its stopping shows little. */
static bool work_slackened(const struct ascent *ascent, double from) {
    const struct sample *top = ascent->top, *last = ascent->last;
    const struct sample *first = stretch_between(ascent->all, from, INFINITY).first;
    double before = top->work - first->work, since = last->work - top->work;
    if (top == last || before < WORK_MIN || since > 0.4 * before) return false;
    return since / (last->seconds - top->seconds) < 0.6 * before / (top->seconds - first->seconds);
}

/* A program that loads its data and then waits looks like a leak whose traffic stopped. */
static bool may_be_start_up(const struct ascent *ascent, const struct judged_run *run) {
    if (run->work == WORK_RECORDS || run->served_early ||
        ascent->top->seconds >= run->seconds * WARM_UP)
        return false;
    if (ascent->level < START_UP_BYTES) return true;
    const struct sample *top = ascent->top, *early = ascent->all.first;
    while (early->seconds < top->seconds / 4) early++;
    /* Traffic that came later leaves the start of the rise slower than the rest. */
    return early == top || early->fitted / early->seconds > top->fitted / top->seconds / 2;
}

/* The sample by which the rise was over. An idle program still gains a little. */
static const struct sample *end_of_rise(const struct ascent *ascent, const struct judged_run *run) {
    double gain =
        ascent->level - stretch_between(ascent->all, course_start(run) / 4, INFINITY).first->fitted;
    const struct sample *end = ascent->top;
    while (end > ascent->all.first && end[-1].fitted >= ascent->level - gain * IDLE_GAIN) end--;
    return end;
}

/* If such a rise stops now, drained_trend won't judge it, and its verdict would be taken back. */
static bool is_brief(const struct ascent *ascent, const struct judged_run *run) {
    const struct sample *end = end_of_rise(ascent, run);
    return run->running && (end - (end == ascent->last))->seconds < SECONDS_MIN;
}

/* Judges the time up to where both the figure and the work stopped. */
static struct trend drained_trend(struct ascent *ascent, const struct judged_run *run) {
    ascent->top = end_of_rise(ascent, run);
    double to = ascent->top->seconds;
    double from = run->last_seconds > 0 ? course_start(run) : to * WARM_UP;
    if (to < SECONDS_MIN || to <= from || !work_slackened(ascent, from) ||
        may_be_start_up(ascent, run))
        return (struct trend){0};
    struct trend trend = steady_trend(ascent->all, from, to, run->sample_bytes);
    trend.paused_us = (int64_t)((run->seconds - to) * 1e6);
    return trend;
}

/* On the way up: how often it rose, and the longest that samples show it to have stood still.
 * A wait for work is no pause. */
static size_t count_rises(const struct ascent *ascent, double *pause) {
    const struct sample *top = ascent->top, *last = ascent->last;
    double pace = top < last ? (last->work - top->work) / (last->seconds - top->seconds) : 0;
    size_t rises = 0;
    const struct sample *risen = ascent->all.first;
    for (const struct sample *at = risen + 1; at <= ascent->top; at++) {
        if (at->fitted - risen->fitted < STILL_BYTES) continue;
        double seconds = at[-1].seconds - risen->seconds;
        if (at[-1].work - risen->work >= pace * seconds / 4) *pause = fmax(*pause, seconds);
        rises += at[-1].seconds > 0;
        risen = at;
    }
    return rises;
}

static bool creeps(const struct ascent *ascent, double seconds) {
    double from = ascent->top->seconds;
    struct stretch level = stretch_between(ascent->all, from, seconds);
    double allowed = STILL_BYTES + 4 * ascent->scatter / sqrt((double)stretch_length(level));
    return median_slope(level) * (seconds - from) > allowed ||
           ascent->last->fitted - ascent->level > STILL_BYTES + 3 * ascent->scatter;
}

/* For a figure that grew and is not steady: REASON_COUNT if it has levelled off. */
static enum growth_reason level_of(const struct ascent *ascent, const struct judged_run *run) {
    const struct sample *top = ascent->top, *last = ascent->last;
    double still = run->seconds - top->seconds, pause = 0;
    size_t rises = count_rises(ascent, &pause);
    if (ascent->scatter > ascent->level * LEVEL_SCATTER || ascent->highest > ascent->level * 1.25)
        return REASON_NOISY;
    /* Chance can hide what it would have gained at its earlier pace, unless that is far more. */
    double error = (double)estimate_error(run->sample_bytes, (int64_t)ascent->level);
    double risen = ascent->level - ascent->all.first[1].fitted;
    if (error > ascent->level / 2 || (error > 0 && risen * still < 4 * error * top->seconds))
        return REASON_SAMPLED;
    if (rises < 2 || still < PAUSES_OUTLASTED * pause) return REASON_FEW_STEPS;
    if (still < run->seconds * LEVEL_TIME) return REASON_STOPPED_LATELY;
    if (creeps(ascent, run->seconds)) return REASON_SLIGHT;
    if (run->work == WORK_UNKNOWN) return REASON_WORK_UNKNOWN;
    double lately =
        last->work - stretch_between(ascent->all, course_start(run), INFINITY).first->work;
    bool worked = last->work - top->work >= last->work * LEVEL_WORK && lately >= WORK_MIN;
    return worked ? REASON_COUNT : REASON_IDLE;
}

/* From above half its height to below it. */
static size_t count_falls(const struct ascent *ascent) {
    size_t falls = 0;
    for (const struct sample *at = ascent->all.first + 1; at < ascent->all.end; at++)
        falls += at[-1].bytes >= ascent->highest / 2 && at->bytes < ascent->highest / 2;
    return falls;
}

static double highest_before(const struct ascent *ascent, double seconds) {
    double highest = 0;
    for (const struct sample *at = ascent->all.first;
         at < ascent->all.end && at->seconds <= seconds; at++)
        highest = fmax(highest, at->bytes);
    return highest;
}

/* A process that idles from its start has no sample of what its start-up gained until it next
 * allocates, as it may when it is told to end. */
static bool is_unseen_start_up(const struct ascent *ascent, const struct judged_run *run) {
    const struct sample *seen =
        stretch_between(ascent->all, run->seconds * (1 - SUDDEN_TIME), INFINITY).first;
    return seen->seconds < fmin(SECONDS_MIN, run->seconds * WARM_UP) &&
           fmax(ascent->level, ascent->last->bytes) - seen->bytes < START_UP_BYTES;
}

/* `trend` is why it is not steady, and `final` what it held after any teardown. */
static struct trend level_trend(struct trend trend, const struct ascent *ascent,
                                const struct judged_run *run, double final) {
    const struct sample *first = ascent->all.first + (ascent->all.first->seconds == 0);
    double gained = ascent->level - first->bytes;
    bool grew = ascent->level >= LEVEL_BYTES_MIN && gained >= ascent->level / 4;
    enum growth_reason reason = grew ? level_of(ascent, run) : trend.reason;
    int64_t level_bytes = reason == REASON_COUNT ? (int64_t)ascent->level : 0;
    /* A teardown says nothing of a rise that frames or requests may have been causing. */
    double kept = run->work == WORK_RECORDS && !level_bytes ? ascent->last->bytes : final;
    bool fell = kept < fmax(ascent->level * 0.9 - 3 * ascent->scatter - STILL_BYTES, 0) ||
                (ascent->highest >= LEVEL_BYTES_MIN && kept < ascent->highest / 2);
    if (fell && count_falls(ascent) <= 1)
        return (struct trend){.reason = REASON_FREED, .level_bytes = level_bytes};
    if (fell) return (struct trend){.reason = REASON_NOISY};
    if (is_unseen_start_up(ascent, run)) return (struct trend){.reason = REASON_TOO_FEW_POINTS};
    double sudden = final - highest_before(ascent, run->seconds * (1 - SUDDEN_TIME));
    if (final >= LEVEL_BYTES_MIN && sudden > final / 2)
        return (struct trend){.reason = REASON_SUDDEN, .gained_bytes = (int64_t)sudden};
    if (!grew || trend.reason == REASON_SLOWING) return trend;
    if (reason == REASON_COUNT)
        return (struct trend){
            .course = COURSE_LEVELLED, .gained_bytes = (int64_t)gained, .level_bytes = level_bytes};
    /* What a program gains as it starts casts no doubt on it. */
    double started = fmin(run->resident ? INFINITY : SECONDS_MIN, run->seconds * WARM_UP);
    if (stretch_between(ascent->all, started, started).first->fitted >= ascent->level * 0.9)
        return (struct trend){.reason = REASON_START_UP};
    if (trend.reason == REASON_TOO_FEW_POINTS && reason != REASON_IDLE) return trend;
    return (struct trend){.reason = reason, .gained_bytes = (int64_t)gained};
}

static bool is_too_short(const struct judged_run *run) {
    return run->seconds < SECONDS_MIN || (run->last_seconds > 0 && run->last_seconds < SECONDS_MIN);
}

bool course_can_judge(const struct samples *samples, const struct judged_run *run) {
    return !is_too_short(run) && samples->count > 3;
}

/* What a process gained after its first point, which is no start-up. RSS always creeps up. */
static int64_t unjudged_gain(const struct samples *samples, const struct judged_run *run) {
    size_t first = 0;
    while (first < samples->count && samples->rows[first].seconds <= 0) first++;
    if (first == samples->count || run->resident) return 0;
    double gain = samples->rows[samples->count - 1].bytes - samples->rows[first].bytes;
    return gain > 0 ? (int64_t)gain : 0;
}

struct trend course_of(const struct samples *samples, struct judged_run run) {
    if (is_too_short(&run)) return (struct trend){.reason = REASON_TOO_SHORT};
    if (!course_can_judge(samples, &run))
        return (struct trend){.reason = REASON_TOO_FEW_POINTS,
                              .gained_bytes = unjudged_gain(samples, &run)};
    if (run.last_seconds >= run.seconds) run.last_seconds = 0;
    double from = course_start(&run), seconds = run.seconds;
    struct stretch all = {samples->rows, samples->rows + samples->count};
    double final = all.end[-1].bytes;
    all = without_teardown(all, &run);
    if (stretch_length(all) <= 3 || run.seconds <= from)
        return (struct trend){.reason =
                                  run.seconds < seconds ? REASON_FREED : REASON_TOO_FEW_POINTS,
                              .live_bytes = (int64_t)all.end[-1].bytes};

    struct trend trend = steady_trend(all, from, run.seconds, run.sample_bytes);
    struct ascent ascent = ascent_of(all, run.seconds);
    if (trend.course != COURSE_STEADY) {
        trend = level_trend(trend, &ascent, &run, final);
        struct trend drained = trend.course ? trend : drained_trend(&ascent, &run);
        if (drained.course) trend = drained;
    } else if (is_brief(&ascent, &run)) {
        trend = (struct trend){.reason = REASON_BRIEF, .gained_bytes = trend.gained_bytes};
    }
    double lost = ascent.level - ascent.last->bytes;
    if (trend.course == COURSE_STEADY && lost > (double)trend.gained_bytes / 2 + 3 * ascent.scatter)
        trend = (struct trend){.reason = REASON_FREED};
    trend.live_bytes = (int64_t)ascent.last->bytes;
    trend.to_us = (int64_t)(run.seconds * 1e6);
    return trend;
}
