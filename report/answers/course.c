#include "report/answers/course.h"

#include <math.h>

enum {
    STRETCHES = 4, /* of the time after warm-up */
    SAMPLES_MIN = 7,
    SAMPLES_PAIRED = 48, /* more are thinned, since a fit looks at every pair */
    GAIN_BYTES_MIN = 32 << 10,
    GAIN_OVER_NOISE = 8,
    LEVEL_BYTES_MIN = 256 << 10,
};

#define SECONDS_MIN 1.0
#define TEARDOWN_SHARE 0.25
#define LEVEL_TOLERANCE 0.05

/* Samples from `first` up to `end`. */
struct stretch {
    const struct sample *first, *end;
};

static size_t length_of(struct stretch stretch) {
    return (size_t)(stretch.end - stretch.first);
}

static struct stretch within(struct stretch all, double from, double to) {
    while (all.first < all.end && all.first->seconds < from) all.first++;
    while (all.first < all.end && all.end[-1].seconds > to) all.end--;
    return all;
}

static int by_value(const void *a, const void *b) {
    return ORDER(*(const double *)a, *(const double *)b);
}

static double median(double *values, size_t count) {
    if (!count) return 0;
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Theil and Sen's: the median of the slopes between pairs. */
static double slope_of(struct stretch stretch) {
    double slopes[SAMPLES_PAIRED * SAMPLES_PAIRED / 2];
    size_t count = 0;
    size_t step = length_of(stretch) / SAMPLES_PAIRED + 1;
    for (size_t i = 0; i < length_of(stretch); i += step) {
        for (size_t j = i + step; j < length_of(stretch); j += step) {
            double seconds = stretch.first[j].seconds - stretch.first[i].seconds;
            if (seconds > 0)
                slopes[count++] = (stretch.first[j].bytes - stretch.first[i].bytes) / seconds;
        }
    }
    return median(slopes, count);
}

/* The median distance of the samples from a line, signed or not. */
static double offset_from(struct stretch stretch, double intercept, double slope, bool absolute) {
    double *offsets = xcalloc(length_of(stretch) + 1, sizeof *offsets);
    for (size_t i = 0; i < length_of(stretch); i++) {
        offsets[i] = stretch.first[i].bytes - intercept - slope * stretch.first[i].seconds;
        if (absolute) offsets[i] = fabs(offsets[i]);
    }
    double middle = median(offsets, length_of(stretch));
    free(offsets);
    return middle;
}

static struct sample middle_of(struct stretch stretch) {
    size_t count = length_of(stretch);
    return (struct sample){
        (stretch.first[(count - 1) / 2].seconds + stretch.first[count / 2].seconds) / 2,
        offset_from(stretch, 0, 0, false)};
}

/* Bytes a second, or 0 if the growth is not steady. */
static double steady_rate(struct stretch all, double seconds) {
    double from = seconds * WARM_UP;
    double span = seconds - from;
    struct stretch window = within(all, from, seconds);
    if (length_of(window) < SAMPLES_MIN) return 0;
    struct sample middles[STRETCHES];
    for (int i = 0; i < STRETCHES; i++) {
        struct stretch part = within(window, from + span * i / STRETCHES,
                                     seconds - span * (STRETCHES - 1 - i) / STRETCHES);
        if (!length_of(part)) return 0;
        middles[i] = middle_of(part);
        if (i && middles[i].bytes <= middles[i - 1].bytes) return 0;
    }
    double rate = slope_of(window);
    double noise = offset_from(window, offset_from(window, 0, rate, false), rate, true);
    if (rate * span < GAIN_BYTES_MIN || rate * span < GAIN_OVER_NOISE * noise) return 0;

    double rates[STRETCHES - 1];
    for (int i = 0; i < STRETCHES - 1; i++) {
        rates[i] = (middles[i + 1].bytes - middles[i].bytes) /
                   (middles[i + 1].seconds - middles[i].seconds);
        if (rates[i] < rate / 4) return 0;
    }
    bool slowing = rates[STRETCHES - 2] < 0.6 * rates[0];
    struct stretch last = within(window, seconds - span / STRETCHES, seconds);
    bool stopped =
        length_of(last) >= 3 && last.end[-1].bytes == last.first[length_of(last) / 3].bytes;
    return slowing || stopped ? 0 : rate;
}

/* A table that doubles is flat for a long while each time, and has not stopped. */
static bool has_leap(struct stretch stretch, double level) {
    double highest = length_of(stretch) ? stretch.first->bytes : 0;
    for (const struct sample *at = stretch.first; at < stretch.end; at++) {
        if (at->bytes - highest >= level / 3) return true;
        highest = fmax(highest, at->bytes);
    }
    return false;
}

/* It grew after the first recorded point, and has stayed near its highest for the last quarter of
 * the run. No sample there means that the program changed too little to take one. */
static bool has_levelled(struct stretch all, double seconds) {
    struct stretch recorded = within(all, nextafter(0, 1), seconds);
    if (length_of(recorded) < 3) return false;
    struct stretch last = within(recorded, seconds * 3 / 4, seconds);
    if (length_of(last) < 3 && last.first > recorded.first) last.first--;
    if (!length_of(last)) return false;
    double level = offset_from(last, 0, 0, false);
    if (has_leap(within(recorded, seconds / 4, seconds), level)) return false;
    double earlier = offset_from(within(recorded, 0, seconds * 3 / 4), 0, 0, false);
    double drift = fabs(slope_of(last)) * seconds / 4;
    return level >= LEVEL_BYTES_MIN && recorded.first->bytes < level * 3 / 4 &&
           earlier < level * (1 + 2 * LEVEL_TOLERANCE) && drift < level * LEVEL_TOLERANCE &&
           offset_from(last, level, 0, true) < level * LEVEL_TOLERANCE;
}

bool course_can_judge(const struct samples *samples, double seconds) {
    return seconds >= SECONDS_MIN && samples->count > 3;
}

struct trend course_of(const struct samples *samples, double seconds, bool ended) {
    if (!course_can_judge(samples, seconds)) return (struct trend){0};
    struct stretch all = {samples->rows, samples->rows + samples->count};
    /* What was freed on the way out was held until the first sample that lacks some of it. */
    double teardown_from = seconds * (1 - TEARDOWN_SHARE);
    for (const struct sample *at = all.end - 1; ended && at > all.first; at--) {
        if (at->seconds < teardown_from || at->bytes > at[-1].bytes) break;
        if (at->bytes == at[-1].bytes) continue;
        all.end = at;
        seconds = at->seconds;
    }
    struct trend trend = {.live_bytes = (int64_t)all.end[-1].bytes,
                          .bytes_per_second = steady_rate(all, seconds)};
    if (trend.bytes_per_second > 0)
        trend.course = COURSE_STEADY;
    else if (has_levelled(all, seconds))
        trend.course = COURSE_LEVELLED;
    return trend;
}
