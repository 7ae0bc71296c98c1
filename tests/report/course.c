/* Judging made-up curves over a run of 1,000 s. */
#include "report/answers/course.h"

#include <math.h>

#include "tests/report/sample.h"

#define MB 1048576.0

static unsigned seed = 1;

static double noise(void) {
    return rand_r(&seed) / (double)RAND_MAX;
}

static double leak(double t) {
    return 50 * MB + 1000 * t;
}
static double leak_under_sawtooth(double t) {
    return 10000 * t + 2 * MB * noise();
}
static double leak_with_spike(double t) {
    return leak(t) + (t > 600 && t < 640 ? 900 * MB : 0);
}
static double leak_in_steps(double t) {
    return 100000 * floor(t / 100);
}
static double leak_freed_at_exit(double t) {
    return t < 900 ? leak(t) : leak(900) * (1000 - t) / 100;
}
static double cache(double t) {
    return 10000 * fmin(t, 200);
}
static double late_cache(double t) {
    return 10000 * fmin(t, 720);
}
static double very_late_cache(double t) {
    return 10000 * fmin(t, 880);
}
static double filling_cache(double t) {
    return 100 * MB * (1 - exp(-t / 200));
}
static double cache_freed_at_exit(double t) {
    return t < 1000 ? cache(t) : 0;
}
static double doubling_table(double t) {
    return MB * exp2(floor(log2(t)));
}
static double one_step(double t) {
    return t < 900 ? MB : 9 * MB;
}
static double constant(double t) {
    return 0 * t + 5 * MB;
}
static double sawtooth(double t) {
    return constant(t) + 5 * MB * noise();
}

/* With `count` samples, of which only those before `quiet_from` and the last are taken. */
static struct trend judge(double (*curve)(double), int count, double quiet_from) {
    struct samples samples = {0};
    for (int i = 1; i <= count; i++) {
        double t = 1000.0 * i / count;
        if (t < quiet_from || i == count) *array_add(&samples) = (struct sample){t, curve(t)};
    }
    struct trend trend = course_of(&samples, 1000, true);
    free(samples.rows);
    return trend;
}

static const int counts[] = {20, 31, 256};

static void assert_steady(double (*curve)(double), double rate, double tolerance) {
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct trend trend = judge(curve, counts[i], INFINITY);
        cr_assert_eq(trend.course, COURSE_STEADY, "%d samples", counts[i]);
        cr_assert_float_eq(trend.bytes_per_second, rate, rate * tolerance);
    }
}

static void assert_course(double (*curve)(double), enum course course) {
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        cr_assert_eq(judge(curve, counts[i], INFINITY).course, course, "%d samples", counts[i]);
}

Test(course, a_leak_has_its_rate_whatever_lies_over_it) {
    assert_steady(leak, 1000, 1e-6);
    assert_steady(leak_with_spike, 1000, 1e-6);
    assert_steady(leak_freed_at_exit, 1000, 1e-6);
    assert_steady(leak_in_steps, 1000, 0.15);
    cr_assert_float_eq(judge(leak_under_sawtooth, 256, INFINITY).bytes_per_second, 10000, 1500);
}

Test(course, a_cache_levels_off) {
    assert_course(cache, COURSE_LEVELLED);
    assert_course(late_cache, COURSE_LEVELLED);
    assert_course(filling_cache, COURSE_LEVELLED);
    assert_course(cache_freed_at_exit, COURSE_LEVELLED);
    cr_assert_neq(judge(very_late_cache, 256, INFINITY).course, COURSE_STEADY);
}

Test(course, a_cache_in_a_program_that_then_idles_is_no_leak) {
    cr_assert_eq(judge(cache, 256, 200).course, COURSE_LEVELLED);
    cr_assert_neq(judge(cache_freed_at_exit, 256, 200).course, COURSE_STEADY);
}

Test(course, neither_a_step_nor_noise_is_growth) {
    assert_course(constant, COURSE_NONE);
    assert_course(doubling_table, COURSE_NONE);
    assert_course(one_step, COURSE_NONE);
    for (int round = 0; round < 300; round++)
        cr_assert_neq(judge(sawtooth, counts[round % 3], INFINITY).course, COURSE_STEADY);
}
