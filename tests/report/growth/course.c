/* Judging made-up curves over a run of 1,000 s. */
#include "report/answers/growth/course.h"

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

static double cache_then_late_leak(double t) {
    return cache(t) + 1000 * fmax(t - 600, 0);
}
static double cache_with_a_drip(double t) {
    return cache(t) + 30 * t;
}
static double cache_freed_in_time(double t) {
    return t < 800 ? cache(t) : 0;
}
static double leak_freed_in_time(double t) {
    return t < 800 ? 1000 * t : 0;
}
static double leak_until_half_time(double t) {
    return 1000 * fmin(t, 500);
}

struct run {
    int count;         /* of samples */
    double busy_until; /* work stops then; 0 for never */
    struct judged_run as;
};

#define judge(curve, ...) judge_run(curve, (struct run){.count = __VA_ARGS__})

/* Unless the run says otherwise, it counts allocations and exits at the end. */
static struct trend judge_run(double (*curve)(double), struct run run) {
    struct samples samples = {0};
    for (int i = 1; i <= run.count; i++) {
        double t = 1000.0 * i / run.count;
        *array_add(&samples) = (struct sample){
            .seconds = t, .bytes = curve(t), .work = 100 * fmin(t, run.busy_until ?: t)};
    }
    if (!run.as.seconds)
        run.as = (struct judged_run){1000, .ended = true, .work = WORK_ALLOCATIONS};
    struct trend trend = course_of(&samples, run.as);
    free(samples.rows);
    return trend;
}

static const int counts[] = {20, 31, 256};

static void assert_steady(double (*curve)(double), double rate, double tolerance) {
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct trend trend = judge(curve, counts[i]);
        cr_assert_eq(trend.course, COURSE_STEADY, "%d samples", counts[i]);
        cr_assert_float_eq(trend.bytes_per_second, rate, rate * tolerance);
    }
}

static void assert_course(double (*curve)(double), enum course course) {
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        cr_assert_eq(judge(curve, counts[i]).course, course, "%d samples", counts[i]);
}

static void assert_reason(struct trend trend, enum growth_reason reason) {
    cr_assert_eq(trend.course, COURSE_NONE);
    cr_assert_str_eq(growth_reasons[trend.reason].text, growth_reasons[reason].text);
}

Test(course, a_leak_has_its_rate_whatever_lies_over_it) {
    assert_steady(leak, 1000, 1e-6);
    assert_steady(leak_with_spike, 1000, 1e-6);
    assert_steady(cache_then_late_leak, 1000, 0.05);
    assert_steady(leak_in_steps, 1000, 0.15);
    cr_assert_float_eq(judge(leak_under_sawtooth, 256).bytes_per_second, 10000, 1500);
}

Test(course, a_leak_is_judged_without_its_teardown) {
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        cr_assert_float_eq(judge(leak_freed_at_exit, counts[i], .busy_until = 900).bytes_per_second,
                           1000, 1e-3);
}

Test(course, a_cache_levels_off_while_work_goes_on) {
    assert_course(cache, COURSE_LEVELLED);
    assert_course(late_cache, COURSE_LEVELLED);
    assert_course(leak_until_half_time, COURSE_LEVELLED);
}

Test(course, what_has_not_clearly_stopped_has_not_levelled_off) {
    assert_reason(judge(filling_cache, 256), REASON_SLOWING);
    assert_reason(judge(very_late_cache, 256), REASON_STOPPED_LATELY);
    assert_course(cache_with_a_drip, COURSE_NONE);
    assert_reason(judge(cache, 256, .as = {1000, .work = WORK_UNKNOWN}), REASON_WORK_UNKNOWN);
}

static double leap_at_the_end(double t) {
    return leak(t) / 50 + (t > 970 ? (t - 970) * 3 * MB : 0);
}

Test(course, a_leap_at_the_end_is_told_as_one) {
    struct trend trend = judge(leap_at_the_end, 256);
    assert_reason(trend, REASON_SUDDEN);
    cr_assert_float_eq((double)trend.gained_bytes, 90 * MB, MB);
}

Test(course, a_teardown_does_not_clear_a_rise_that_came_with_requests) {
    struct sample brief[] = {{.seconds = 0},
                             {.seconds = 0.1, .bytes = 2 * MB, .work = 0},
                             {.seconds = 0.2, .bytes = 4 * MB, .work = 0},
                             {.seconds = 0.3, .bytes = 7 * MB, .work = 0},
                             {.seconds = 1.8, .bytes = 8 * MB, .work = 88},
                             {.seconds = 2.1, .bytes = 9 * MB, .work = 352},
                             {.seconds = 2.7, .bytes = 12 * MB, .work = 936},
                             {.seconds = 3.8, .bytes = 13 * MB, .work = 1000},
                             {.seconds = 3.9, .bytes = 7 * MB, .work = 1000},
                             {.seconds = 4, .bytes = 5 * MB, .work = 1000}};
    struct trend trend = course_of(&(struct samples){brief, 10, 10},
                                   (struct judged_run){4, .ended = true, .work = WORK_RECORDS});
    cr_assert(trend.course == COURSE_STEADY || trend_is_open(&trend), "reason %d", trend.reason);
}

Test(course, what_was_freed_has_no_verdict) {
    assert_reason(judge(cache_freed_at_exit, 256), REASON_FREED);
    assert_reason(judge(cache_freed_in_time, 256), REASON_FREED);
    assert_reason(judge(leak_freed_in_time, 256), REASON_FREED);
    assert_reason(judge(leak_freed_at_exit, 256, .as = {1000, .work = WORK_ALLOCATIONS}),
                  REASON_FREED);
}

Test(course, a_leak_whose_traffic_stopped_is_still_a_leak) {
    struct trend trend = judge(leak_until_half_time, 250, .busy_until = 500);
    cr_assert_eq(trend.course, COURSE_STEADY);
    cr_assert_float_eq(trend.bytes_per_second, 1000, 1);
    cr_assert_float_eq((double)trend.paused_us, 500e6, 5e6);
}

Test(course, loading_and_then_idling_is_a_leak_only_if_requests_caused_it) {
    assert_reason(judge(cache, 256, .busy_until = 200), REASON_IDLE);
    struct sample unseen_until_exit[21] = {[20] = {.seconds = 1000, .work = 2000}};
    for (int i = 0; i < 20; i++)
        unseen_until_exit[i] =
            (struct sample){.seconds = 10 * i, .bytes = cache(10 * i), .work = 100 * i};
    assert_reason(course_of(&(struct samples){unseen_until_exit, 21, 21},
                            (struct judged_run){1000, .ended = true, .work = WORK_ALLOCATIONS}),
                  REASON_FREED);
    cr_assert_eq(judge(cache, 256, .busy_until = 200, .as = {1000, .work = WORK_RECORDS}).course,
                 COURSE_STEADY);
}

Test(course, a_start_up_of_under_a_second_casts_no_doubt) {
    struct sample master[20];
    for (int i = 0; i < 20; i++)
        master[i] = (struct sample){.seconds = i < 6 ? i / 10.0 : i,
                                    .bytes = MB * fmin(i, 5),
                                    .work = 1000 * fmin(i, 5) + i};
    assert_reason(course_of(&(struct samples){master, 20, 20},
                            (struct judged_run){19, .work = WORK_ALLOCATIONS}),
                  REASON_START_UP);
}

/* Points come every tenth of a second while it allocates, and there is one at the report. */
static enum course burst_judged(int until_ms, int now_ms) {
    struct samples samples = {0};
    for (int ms = 0; ms <= now_ms; ms++) {
        double busy = fmin(ms, until_ms);
        if (ms == now_ms || (ms % 100 == 0 && ms < until_ms + 100))
            *array_add(&samples) =
                (struct sample){.seconds = ms / 1e3, .bytes = 1e4 * busy, .work = 10 * busy};
    }
    struct judged_run run = {now_ms / 1e3, .running = true, .work = WORK_RECORDS};
    enum course course = course_of(&samples, run).course;
    free(samples.rows);
    return course;
}

Test(course, a_young_process_is_not_called_steady_only_for_a_moment) {
    for (int until_ms = 700; until_ms <= 1500; until_ms += 10) {
        bool was_steady = false;
        for (int now_ms = 1000; now_ms <= 3000; now_ms += 20) {
            bool steady = burst_judged(until_ms, now_ms) == COURSE_STEADY;
            cr_assert(steady || !was_steady, "until %d ms, at %d ms", until_ms, now_ms);
            was_steady = steady;
        }
        cr_assert(was_steady || until_ms < 1100, "until %d ms", until_ms);
    }
}

/* The first figures are those of one of PostgreSQL's helpers. */
Test(course, a_start_up_that_is_first_seen_at_the_end_is_no_leap) {
    struct judged_run run = {9.03, .ended = true, .work = WORK_ALLOCATIONS};
    struct sample idler[] = {
        {0}, {0.002, 23864, 5, 0}, {9.02, 607381, 44, 0}, {9.03, 560133, 45, 0}};
    struct trend trend = course_of(&(struct samples){idler, 4, 4}, run);
    assert_reason(trend, REASON_TOO_FEW_POINTS);
    cr_assert_not(trend_is_open(&trend));
    struct sample leaper[] = {
        {0}, {0.002, 23864, 5, 0}, {9.02, 90 * MB, 44, 0}, {9.03, 90 * MB, 45, 0}};
    assert_reason(course_of(&(struct samples){leaper, 4, 4}, run), REASON_SUDDEN);
}

static double two_rates(double t) {
    return 1000 * t + 4000 * fmax(t - 900, 0);
}

Test(course, the_last_part_can_be_judged_alone) {
    struct judged_run last = {1000, .last_seconds = 100, .work = WORK_ALLOCATIONS};
    cr_assert_float_eq(judge(two_rates, 250, .as = last).bytes_per_second, 5000, 1);
    assert_reason(judge(two_rates, 31, .as = last), REASON_TOO_FEW_POINTS);
    cr_assert_neq(judge(leak_until_half_time, 250, .busy_until = 500, .as = last).course,
                  COURSE_STEADY);
    last.last_seconds = 0.5;
    assert_reason(judge(two_rates, 250, .as = last), REASON_TOO_SHORT);
}

Test(course, neither_a_step_nor_noise_is_growth) {
    assert_course(constant, COURSE_NONE);
    assert_course(doubling_table, COURSE_NONE);
    assert_course(one_step, COURSE_NONE);
    for (int round = 0; round < 300; round++)
        cr_assert_neq(judge(sawtooth, counts[round % 3]).course, COURSE_STEADY);
}
