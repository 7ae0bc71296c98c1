#include "report/answers/growth/steady.h"

#include <math.h>

#include "report/base/estimates.h"

#define GAIN_OVER_SCATTER 5.0
#define PAUSE_SHARE_MAX 0.45 /* so a window holds three steps or more */
#define PACE_KEPT 0.6        /* of its first half's gain, a window's second half must have this */
#define PACE_KEPT_LATELY 0.85
#define EDGE 0.03 /* of the gain or the work: what may come before and after the rise itself */
#define TAIL_SHARE_MIN 0.03

enum axis { AXIS_TIME, AXIS_WORK, AXIS_COUNT };

/* The fitted curve over some time, with its axis scaled to run from 0 to 1. */
struct window {
    struct stretch samples;
    enum axis axis;
    double from, to;
    const struct sample *leap; /* a single step of over half the gain, which is left out; or NULL */
    double gain;
    double least_gain; /* that noise can't explain */
};

static double place_of(const struct window *window, const struct sample *at) {
    const struct sample *first = window->samples.first, *last = window->samples.end - 1;
    if (window->axis == AXIS_WORK) return (at->work - first->work) / (last->work - first->work);
    return fmax(at->seconds - window->from, 0) / (window->to - window->from);
}

static double gained_by(const struct window *window, const struct sample *at) {
    const struct sample *leap = window->leap;
    return at->fitted - window->samples.first->fitted -
           (leap && at >= leap ? leap->fitted - leap[-1].fitted : 0);
}

/* Between two samples the gain is taken to be even. */
static double gained_halfway(const struct window *window) {
    const struct sample *at = window->samples.first + 1;
    while (at < window->samples.end && place_of(window, at) < 0.5) at++;
    if (at == window->samples.end) return window->gain;
    double before = place_of(window, at - 1);
    double share = (0.5 - before) / (place_of(window, at) - before);
    return gained_by(window, at - 1) * (1 - share) + gained_by(window, at) * share;
}

/* The first sample by which this share of the gain was made. */
static struct sample *reaching(const struct window *window, double share) {
    struct sample *at = window->samples.first + 1;
    while (at + 1 < window->samples.end && gained_by(window, at) < window->gain * share) at++;
    return at;
}

/* The longest time between two rises, of those before `end`. `sure` counts only the part of it that
 * samples show to be level. */
static double longest_pause(const struct window *window, const struct sample *end, bool sure) {
    double longest = 0;
    const struct sample *risen = window->samples.first;
    for (const struct sample *at = risen + 1; at < end; at++) {
        if (gained_by(window, at) - gained_by(window, risen) <= window->gain / 200) continue;
        longest = fmax(longest, place_of(window, at - sure) - place_of(window, risen));
        risen = at;
    }
    return longest;
}

/* After each sample there is half as much gain as the average pace would give, or more, once a
 * pause like the earlier ones is allowed for. */
static bool keeps_rising(const struct window *window) {
    double pause = longest_pause(window, reaching(window, 0.7) + 1, false);
    double allowed = fmax(1.25 * pause, TAIL_SHARE_MIN);
    for (const struct sample *at = window->samples.first; at < window->samples.end; at++)
        if (1 - gained_by(window, at) / window->gain < (1 - place_of(window, at) - allowed) / 2)
            return false;
    return true;
}

/* REASON_COUNT if the rise is steady. */
static enum growth_reason shape_of(const struct window *window, double pace_kept) {
    const struct sample *low = reaching(window, 0.1), *high = reaching(window, 0.9);
    if (!keeps_rising(window)) {
        const struct sample *last = window->samples.end - 1;
        bool still = reaching(window, 0.999) + 1 < last;
        return still ? REASON_STOPPED_LATELY : REASON_SLOWING;
    }
    if (place_of(window, high) - place_of(window, low) < 0.5 ||
        longest_pause(window, window->samples.end, false) > PAUSE_SHARE_MAX ||
        (window->axis == AXIS_WORK && high->seconds - low->seconds < SECONDS_MIN / 2))
        return REASON_FEW_STEPS;
    /* A step may fall just before the middle, or be just about to come. */
    double step = window->gain * longest_pause(window, reaching(window, 0.7) + 1, true);
    double early = gained_halfway(window), late = window->gain - early;
    if (late + step < pace_kept * early) return REASON_SLOWING;
    return late < window->least_gain / 4 ? REASON_NOISY : REASON_COUNT;
}

static void leave_out_leap(struct window *window) {
    const struct sample *last = window->samples.end - 1;
    window->gain = gained_by(window, last);
    for (const struct sample *at = window->samples.first + 1; at <= last; at++)
        if (at->fitted - at[-1].fitted > window->gain / 2) window->leap = at;
    window->gain = gained_by(window, last);
}

/* A rise that only returns to an earlier height is a tooth of a saw, or a busy hour. */
static bool tops_the_past(struct stretch all, const struct window *window, double since) {
    struct stretch past = stretch_between(all, since, window->from);
    double bar = window->samples.end[-1].fitted - window->gain / 2;
    size_t above = 0;
    for (const struct sample *at = past.first; at < past.end; at++) above += at->bytes > bar;
    return above <= stretch_length(past) / 20;
}

static struct trend rate_of(const struct window *window) {
    struct stretch rise = window->samples;
    struct sample *first = reaching(window, EDGE);
    struct window timed = *window, rest = *window;
    timed.axis = rest.axis = AXIS_TIME;
    rest.samples.first = first;
    bool late =
        place_of(&timed, first - 1) > 2 * EDGE + 1.5 * longest_pause(&rest, rise.end, false);
    if (late) rise.first = first - 1;
    double from = late ? rise.first->seconds : window->from;
    struct trend trend = {.course = COURSE_STEADY,
                          .gained_bytes = (int64_t)window->gain,
                          .from_us = (int64_t)(from * 1e6)};
    if (window->axis == AXIS_TIME && !window->leap) trend.bytes_per_second = median_slope(rise);
    if (trend.bytes_per_second > 0) return trend;
    const struct sample *last = reaching(window, 1 - EDGE);
    while (window->axis == AXIS_WORK && last > first && place_of(window, last - 1) > 1 - EDGE)
        last--;
    double to = last->seconds;
    trend.bytes_per_second =
        (gained_by(window, last) - gained_by(window, rise.first)) / (to - rise.first->seconds);
    if (window->to - to > (to - from) / 4) trend.paused_us = (int64_t)((window->to - to) * 1e6);
    return trend;
}

/* Blocks that stay are sampled once, so only their gain is in doubt. Where blocks come and go, the
 * estimate of the whole figure wanders. */
static double sampling_error(const struct window *window, int64_t sample_bytes) {
    double fallen = 0;
    for (const struct sample *at = window->samples.first + 1; at < window->samples.end; at++)
        fallen += fmax(at[-1].bytes - at->bytes, 0);
    double doubtful = fallen > window->gain / 20 ? window->samples.end[-1].fitted : window->gain;
    return 1.25 * (double)estimate_error(sample_bytes, (int64_t)doubtful);
}

static struct trend judge_window(struct window window, double scatter, int64_t sample_bytes,
                                 double pace_kept) {
    const struct sample *first = window.samples.first, *last = window.samples.end - 1;
    if (stretch_length(window.samples) < SAMPLES_MIN)
        return (struct trend){.reason = REASON_TOO_FEW_POINTS,
                              .gained_bytes = (int64_t)(last->fitted - first->fitted)};
    leave_out_leap(&window);
    double error = sampling_error(&window, sample_bytes);
    double noise = GAIN_OVER_SCATTER * scatter;
    window.least_gain = fmax(GAIN_BYTES_MIN, fmax(noise, error));
    double whole = last->fitted - first->fitted;
    struct trend trend = {.gained_bytes = (int64_t)whole};
    if (window.gain < window.least_gain) {
        trend.reason = whole >= window.least_gain            ? REASON_FEW_STEPS
                       : noise > fmax(GAIN_BYTES_MIN, error) ? REASON_NOISY
                       : whole < GAIN_BYTES_MIN              ? REASON_FLAT
                                                             : REASON_SAMPLED;
        if (trend.reason == REASON_SAMPLED) trend.gained_bytes = 0;
        return trend;
    }
    trend.reason = shape_of(&window, pace_kept);
    if (trend.reason == REASON_COUNT) return rate_of(&window);
    window.axis = AXIS_WORK;
    bool by_work = last->work > first->work && shape_of(&window, pace_kept) == REASON_COUNT;
    return by_work ? rate_of(&window) : trend;
}

struct trend steady_trend(struct stretch all, double from, double to, int64_t sample_bytes) {
    struct stretch judged = stretch_between(all, from, to);
    double scatter = fit_rising(judged);
    struct trend whole = {0};
    for (int parts = 1; parts <= 4; parts *= 2) {
        struct window window = {.from = parts == 1 ? from : to - (to - from) / parts, .to = to};
        if (parts > 1 && to - window.from < SECONDS_MIN / 2) break;
        window.samples = stretch_between(judged, window.from, to);
        struct trend trend =
            judge_window(window, scatter, sample_bytes, parts == 1 ? PACE_KEPT : PACE_KEPT_LATELY);
        window.gain = (double)trend.gained_bytes;
        if (trend.course == COURSE_STEADY) {
            if (tops_the_past(all, &window, from / 2)) return trend;
            trend = (struct trend){.reason = REASON_NOISY};
        }
        if (parts == 1) whole = trend;
    }
    return whole;
}
