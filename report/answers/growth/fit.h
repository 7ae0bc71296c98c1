/* The statistics under a verdict on growth. They use medians throughout, so that a spike or a
 * collector's sawtooth decides nothing. */
#pragma once

#include <stddef.h>

/* A figure at one time. It holds until the next sample. */
struct sample {
    double seconds, bytes;
    double work;   /* done since the start; it never falls */
    double fitted; /* set by fit_rising */
};

struct samples {
    struct sample *rows; /* by time */
    size_t count, capacity;
};

/* The samples from `first` up to `end`. */
struct stretch {
    struct sample *first, *end;
};

static inline size_t stretch_length(struct stretch stretch) {
    return (size_t)(stretch.end - stretch.first);
}

/* Those from the one that holds at `from` up to the one that holds at `to`. Never empty, unless
 * `all` is. */
struct stretch stretch_between(struct stretch all, double from, double to);

/* Sets `fitted` to the closest curve that never falls (isotonic regression, by absolute distance).
 * Gives the scatter: the distance from that curve which four in five samples are within. */
double fit_rising(struct stretch stretch);

/* Bytes a second, as Theil and Sen estimate it: the median of the slopes between pairs. */
double median_slope(struct stretch stretch);
double median_bytes(struct stretch stretch);
