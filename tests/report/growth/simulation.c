/* Seeded runs of made-up servers, thinned as the recorder thins them, and judged as tags are (256
 * points) and as sites are (31), from exact figures and from sampled ones. With
 * GROWTH_SEEDS=FIRST,COUNT it takes other seeds, and prints the figures that docs/verdicts.md
 * gives.
 */
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

#include "report/answers/growth/course.h"
#include "report/base/array.h"
#include "tagger/memory/slots.h"

#define MB 1048576.0

enum { TICKS = 600, SAMPLE_BYTES = 512 << 10 };

/* One run. Time goes from 0 to 1, and sizes are in units of `size`. */
struct world {
    unsigned short random[3];
    double a, b; /* the shape's own parameters, from 0 to 1 */
    double t;
    double traffic; /* in this tick; 1 unless the shape changes it */
    double evicted; /* the share of the bytes that were replaced in this tick */
    double kept;    /* for shapes that add up */
    double next;
};

static double chance(struct world *world) {
    return erand48(world->random);
}

static double between(double low, double high, double share) {
    return low + (high - low) * share;
}

static double phase(const struct world *world, double cycles) {
    return fmod(world->t * cycles + world->b, 1);
}

/* A leak of so much for each request. */
static double leak_by_traffic(struct world *world) {
    return world->kept += world->traffic / TICKS;
}

static double steady(struct world *world) {
    world->traffic = between(0.5, 1.5, chance(world));
    return world->a + leak_by_traffic(world);
}

static double slow_under_noise(struct world *world) {
    return 1 + world->t + between(0.05, 0.25, world->a) * chance(world);
}

static double bursts(struct world *world) {
    if (world->t >= world->next) {
        world->kept += between(0.5, 1.5, chance(world)) / 8;
        world->next += between(0.5, 1.5, chance(world)) / between(8, 20, world->a);
    }
    return world->kept;
}

static double stairs(struct world *world) {
    double steps = between(5, 20, world->a);
    return floor(world->t * steps + world->b) / steps;
}

static double late(struct world *world) {
    double from = between(0.4, 0.75, world->a);
    return world->b + fmax(world->t - from, 0) / (1 - from);
}

static double drained(struct world *world) {
    double until = between(0.35, 0.9, world->a);
    if (world->t < until) return leak_by_traffic(world) / until;
    world->traffic = world->b / 20; /* health checks */
    return world->kept / until;
}

static double load_test(struct world *world) {
    double from = between(0.1, 0.6, world->a), length = between(0.1, 0.3, world->b);
    if (world->t >= from && world->t < from + length) return leak_by_traffic(world) / length;
    world->traffic = 0.002;
    return world->kept / length;
}

static double day_and_night(struct world *world) {
    if (phase(world, between(3, 8, world->a)) > 0.5) world->traffic = 0.05;
    return 2 * leak_by_traffic(world);
}

static double leak_beside_cache(struct world *world) {
    return world->t + 4 * fmin(world->t / between(0.2, 0.55, world->a), 1);
}

static double leak_under_sawtooth(struct world *world) {
    return world->t + phase(world, between(10, 60, world->a)) / 5;
}

static double sawtooth(struct world *world) {
    return 0.3 + phase(world, between(2, 60, world->a * world->a));
}

static double doubling_until(const struct world *world, double until) {
    return exp2(floor(log2(fmin(world->t, until) / until) + world->b));
}

static double doubling_table(struct world *world) {
    return doubling_until(world, between(0.05, 0.6, world->a));
}

static double doubling_without_end(struct world *world) {
    return doubling_until(world, 1);
}

static double filling_cache(struct world *world) {
    double full = between(0.1, 0.6, world->a);
    if (world->t > full) world->traffic = between(0.7, 1, world->b); /* hits allocate less */
    return fmin(world->t / full, 1);
}

static double evicting_cache(struct world *world) {
    double full = between(0.05, 0.5, world->a);
    if (world->t > full) world->evicted = pow(30, world->b) / TICKS;
    return fmin(world->t / full, 1);
}

static double cache_of_random_keys(struct world *world) {
    return 1 - exp(-world->t / between(0.03, 0.25, world->a));
}

static double load_then_idle(struct world *world) {
    double full = between(0.05, 0.3, world->a);
    if (world->t > full) world->traffic = world->b / 100;
    return fmin(world->t / full, 1);
}

static double flat(struct world *world) {
    return 1 + world->a * chance(world);
}

static double follows_the_day(struct world *world) {
    world->traffic = 1.1 + sin(2 * M_PI * phase(world, between(2, 8, world->a)));
    return 0.2 + world->traffic * between(0.45, 0.55, chance(world));
}

static double wandering(struct world *world) {
    world->kept += chance(world) - 0.5 - world->kept * between(0.03, 0.2, world->a);
    return fmax(1 + world->kept / 10, 0);
}

static double one_step(struct world *world) {
    return world->t < world->a ? 0.2 : 1;
}

static double since_freed(struct world *world) {
    return world->t < between(0.5, 0.99, world->a) ? fmin(world->t / (0.1 + world->b), 1) : 0.01;
}

/* What is undecidable must be called neither steady nor levelled. */
enum truth { LEAK, BOUNDED, UNDECIDABLE, TRUTHS };

#define SHAPE(bytes, truth) \
    { #bytes, bytes, truth }
static const struct shape {
    const char *name;
    double (*bytes)(struct world *);
    enum truth truth;
} shapes[] = {
    SHAPE(steady, LEAK),
    SHAPE(slow_under_noise, LEAK),
    SHAPE(bursts, LEAK),
    SHAPE(stairs, LEAK),
    SHAPE(late, LEAK),
    SHAPE(drained, LEAK),
    SHAPE(load_test, LEAK),
    SHAPE(day_and_night, LEAK),
    SHAPE(leak_beside_cache, LEAK),
    SHAPE(leak_under_sawtooth, LEAK),
    SHAPE(sawtooth, BOUNDED),
    SHAPE(doubling_table, BOUNDED),
    SHAPE(filling_cache, BOUNDED),
    SHAPE(evicting_cache, BOUNDED),
    SHAPE(cache_of_random_keys, BOUNDED),
    SHAPE(load_then_idle, BOUNDED),
    SHAPE(flat, BOUNDED),
    SHAPE(follows_the_day, BOUNDED),
    SHAPE(wandering, BOUNDED),
    SHAPE(one_step, BOUNDED),
    SHAPE(doubling_without_end, UNDECIDABLE),
    SHAPE(since_freed, UNDECIDABLE),
};

static int64_t poisson(struct world *world, double mean) {
    int64_t count = 0;
    for (double passed = -log1p(-chance(world)); passed < mean; passed -= log1p(-chance(world)))
        count++;
    return count;
}

/* Of small blocks: new bytes bring samples at random, and freed bytes take some away. */
static int64_t resample(struct world *world, int64_t samples, double before, double after) {
    if (after >= before) return samples + poisson(world, (after - before) / SAMPLE_BYTES);
    int64_t left = 0;
    while (samples--) left += chance(world) < after / before;
    return left;
}

/* The same run, seen in four ways. */
enum { SAMPLED = 1, AS_SITE = 2, VIEWS = 4 };

static void simulate(const struct shape *shape, unsigned seed, enum course courses[VIEWS]) {
    struct world world = {.random = {0x330e, (unsigned short)seed, (unsigned short)(seed * 40503)}};
    for (const struct shape *earlier = shapes; earlier <= shape; earlier++) chance(&world);
    world.a = chance(&world);
    world.b = chance(&world);
    double size = 50 * MB * pow(10, chance(&world)), seconds = 60 * pow(1000, chance(&world));
    static struct sample ticks[2][TICKS + 1];
    struct slots slots[2] = {0};
    int64_t samples = 0;
    for (int tick = 1; tick <= TICKS; tick++) {
        world.t = (double)tick / TICKS;
        world.traffic = 1;
        struct sample before = ticks[0][tick - 1];
        struct sample now = {.seconds = world.t * seconds, .bytes = size * shape->bytes(&world)};
        now.work = before.work + round(1000 * world.traffic);
        samples = resample(&world, samples, before.bytes, now.bytes);
        double left = now.bytes * (1 - world.evicted);
        samples = resample(&world, resample(&world, samples, now.bytes, left), left, now.bytes);
        ticks[0][tick] = ticks[SAMPLED][tick] = now;
        ticks[SAMPLED][tick].bytes = (double)samples * SAMPLE_BYTES;
        for (int as_site = 0; as_site < 2; as_site++) {
            slots_take(&slots[as_site], as_site ? HISTORY_POINTS : POINTS_MAX);
            /* The slot's number serves to find the tick again. */
            slots_append(&slots[as_site], (struct slot){(int64_t)(now.seconds * 1e6),
                                                        (int64_t)now.work, (uint16_t)tick});
        }
    }
    for (int view = 0; view < VIEWS; view++) {
        const struct slots *kept = &slots[view / AS_SITE];
        struct samples series = {0};
        array_reach(&series, 1);
        array_each (slot, kept) *array_add(&series) = ticks[view & SAMPLED][slot->number];
        struct judged_run run = {.seconds = seconds,
                                 .work = WORK_ALLOCATIONS,
                                 .sample_bytes = view & SAMPLED ? SAMPLE_BYTES : 0};
        courses[view] = course_of(&series, run).course;
        free(series.rows);
    }
}

struct verdicts {
    double runs, of[COURSE_LEVELLED + 1];
};

static void print_verdicts(const char *name, const struct verdicts views[VIEWS]) {
    printf("%-22s", name);
    for (const struct verdicts *view = views; view < views + VIEWS; view++)
        printf(" | %6.2f %6.2f", 100 * view->of[COURSE_STEADY] / view->runs,
               100 * view->of[COURSE_LEVELLED] / view->runs);
    putchar('\n');
}

static void count_verdict(struct verdicts *verdicts, enum course course) {
    verdicts->runs++;
    verdicts->of[course]++;
}

Test(growth_simulation, leaks_are_found_and_nothing_else_is_called_one) {
    const char *asked = getenv("GROWTH_SEEDS");
    char *rest = NULL;
    unsigned first = asked ? (unsigned)strtoul(asked, &rest, 10) : 1;
    unsigned count = asked && *rest ? (unsigned)strtoul(rest + 1, NULL, 10) : 25;
    if (asked) puts("% steady and % levelled: tag, sampled tag, site, sampled site");
    struct verdicts all[TRUTHS][VIEWS] = {0};
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        struct verdicts own[VIEWS] = {0};
        for (unsigned seed = first; seed < first + count; seed++) {
            enum course courses[VIEWS];
            simulate(shape, seed, courses);
            for (int view = 0; view < VIEWS; view++) {
                count_verdict(&own[view], courses[view]);
                count_verdict(&all[shape->truth][view], courses[view]);
            }
        }
        if (asked) print_verdicts(shape->name, own);
    }
    static const char *const truths[] = {"leaks", "bounded", "undecidable"};
    for (int truth = 0; asked && truth < TRUTHS; truth++) print_verdicts(truths[truth], all[truth]);
    fflush(stdout);
    for (int view = 0; view < VIEWS; view++) {
        const struct verdicts *leaks = &all[LEAK][view], *bounded = &all[BOUNDED][view];
        cr_expect_eq(leaks->of[COURSE_LEVELLED], 0, "view %d", view);
        cr_expect_eq(all[UNDECIDABLE][view].of[COURSE_LEVELLED], 0, "view %d", view);
        cr_expect_gt(leaks->of[COURSE_STEADY], 0.95 * leaks->runs, "view %d", view);
        cr_expect_lt(bounded->of[COURSE_STEADY], 0.01 * bounded->runs, "view %d", view);
        cr_expect_gt(bounded->of[COURSE_LEVELLED], 0.1 * bounded->runs, "view %d", view);
    }
}
