/* A thread's CPU time, against a kernel whose count the tests keep. */
#include "tagger/time/cpu_clock.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static struct cpu_clock clock_of_thread;
static uint64_t now = 1000000000, kernel_ns;
static unsigned asked;

/* The CPU time that is given for a stretch. */
static uint64_t stretch(uint64_t running_ns, uint64_t stopped_ns) {
    uint64_t before_ns = clock_of_thread.given_ns;
    kernel_ns += running_ns;
    now += running_ns + stopped_ns;
    if (!cpu_clock_assume(&clock_of_thread, now)) {
        cpu_clock_set(&clock_of_thread, kernel_ns, now);
        asked++;
    }
    cr_assert_geq(clock_of_thread.given_ns, before_ns);
    return clock_of_thread.given_ns - before_ns;
}

static void keep_busy(void) {
    for (int i = 0; i < 1000; i++) cr_assert_eq(stretch(10000, 0), 10000);
}

Test(cpu_clock, a_busy_thread_seldom_asks) {
    keep_busy();
    asked = 0;
    keep_busy();
    cr_assert_eq(asked, 1000 * 10000 / CPU_TRUSTED_NS);
}

Test(cpu_clock, a_thread_that_often_stops_briefly_is_exact) {
    for (int i = 0; i < 1000; i++) cr_assert_eq(stretch(5000, i % 4 ? 0 : 8000), 5000);
}

Test(cpu_clock, a_long_stretch_and_a_known_wait_are_exact) {
    keep_busy();
    cr_assert_eq(stretch(1000, CPU_ASSUMED_NS), 1000);
    keep_busy();
    cpu_clock_note_wait(&clock_of_thread);
    cr_assert_eq(stretch(1000, 5000), 1000);
}

Test(cpu_clock, no_later_request_pays_for_a_stop_that_a_check_finds) {
    keep_busy();
    while (asked < 50) stretch(10000, 0);
    cr_assert_eq(stretch(10000, 30000), 40000);
    keep_busy();
}

Test(cpu_clock, no_stretch_is_further_out_than_the_manual_says) {
    unsigned seed = 1;
    for (int i = 0; i < 200000; i++) {
        uint64_t running_ns = (uint64_t)rand_r(&seed) % (rand_r(&seed) % 20 ? 20000 : 900000);
        uint64_t stopped_ns = rand_r(&seed) % 30 ? 0 : (uint64_t)rand_r(&seed) % 80000;
        uint64_t given_ns = stretch(running_ns, stopped_ns);
        cr_assert(given_ns < running_ns + 50000 && given_ns + 250000 > running_ns, "%lu for %lu",
                  given_ns, running_ns);
    }
}
