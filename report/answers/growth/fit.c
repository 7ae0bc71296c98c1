#include "report/answers/growth/fit.h"

#include <math.h>

#include "report/base/array.h"

enum { SAMPLES_PAIRED = 48 }; /* more are thinned, since a slope looks at every pair */

struct stretch stretch_between(struct stretch all, double from, double to) {
    while (stretch_length(all) > 1 && all.first[1].seconds <= from) all.first++;
    while (stretch_length(all) > 1 && all.end[-1].seconds > to) all.end--;
    return all;
}

static int by_value(const void *a, const void *b) {
    return ORDER(*(const double *)a, *(const double *)b);
}

static double middle_of(const double *sorted, size_t count) {
    return count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
}

static double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return middle_of(values, count);
}

/* The values before `unsorted` are in order already. */
static void sort_in(double *values, size_t unsorted, size_t count) {
    for (size_t i = unsorted; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at && values[at - 1] > value; at--) values[at] = values[at - 1];
        values[at] = value;
    }
}

/* Neighbouring runs of samples are pooled for as long as the earlier has the higher median. */
double fit_rising(struct stretch stretch) {
    size_t count = stretch_length(stretch);
    double *values = xcalloc(count + 1, sizeof *values); /* sorted within each pool */
    size_t *starts = xcalloc(count + 1, sizeof *starts);
    size_t pools = 0;
    for (size_t end = 1; end <= count; end++) {
        values[end - 1] = stretch.first[end - 1].bytes;
        for (starts[pools++] = end - 1; pools > 1; pools--) {
            size_t earlier = starts[pools - 2], later = starts[pools - 1];
            if (middle_of(values + earlier, later - earlier) <=
                middle_of(values + later, end - later))
                break;
            sort_in(values + earlier, later - earlier, end - earlier);
        }
    }
    starts[pools] = count;
    for (size_t pool = 0; pool < pools; pool++)
        for (size_t i = starts[pool]; i < starts[pool + 1]; i++)
            stretch.first[i].fitted =
                middle_of(values + starts[pool], starts[pool + 1] - starts[pool]);

    for (size_t i = 0; i < count; i++)
        values[i] = fabs(stretch.first[i].bytes - stretch.first[i].fitted);
    qsort(values, count, sizeof *values, by_value);
    double scatter = values[count * 4 / 5];
    free(values);
    free(starts);
    return scatter;
}

double median_slope(struct stretch stretch) {
    double slopes[SAMPLES_PAIRED * SAMPLES_PAIRED / 2];
    size_t count = 0;
    size_t step = stretch_length(stretch) / SAMPLES_PAIRED + 1;
    for (size_t i = 0; i < stretch_length(stretch); i += step) {
        for (size_t j = i + step; j < stretch_length(stretch); j += step) {
            double seconds = stretch.first[j].seconds - stretch.first[i].seconds;
            if (seconds > 0)
                slopes[count++] = (stretch.first[j].bytes - stretch.first[i].bytes) / seconds;
        }
    }
    return median_of(slopes, count);
}

double median_bytes(struct stretch stretch) {
    double *values = xcalloc(stretch_length(stretch) + 1, sizeof *values);
    for (size_t i = 0; i < stretch_length(stretch); i++) values[i] = stretch.first[i].bytes;
    double median = median_of(values, stretch_length(stretch));
    free(values);
    return median;
}
