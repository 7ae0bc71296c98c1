#include "report/answers/growth/sum.h"

struct run {
    int64_t start_us, end_us; /* on the calendar's clock, as are all times here */
    int64_t recent_us;        /* a process that ended before this is history */
    bool goes_on;
};

/* What the processes so far say of one figure. */
struct merger {
    struct trend steady, other;
    int64_t live_bytes;
    bool has_other, steady_lately;
    int64_t most_gained;
    int64_t level_bytes; /* the highest at which it levelled off, and in which process */
    const struct process_growth *levelled;
    double grown_bytes;         /* by the steady ones, at their rates, over their lives */
    int64_t lived_us, until_us; /* the time in which any of them lived, and its end */
};

struct mergers {
    struct merger *rows;
    size_t count, capacity;
    struct map index;
};

void growth_sum_add(struct growth_sum *sum, struct process_growth process) {
    process.start_unix_us = sane_figure(process.start_unix_us);
    *array_add(&sum->processes) = process;
}

static int64_t end_of(const struct process_growth *process) {
    return process->start_unix_us + process->growth.to_us;
}

/* Processes come in the order that they started. */
static void add_steady(struct merger *merger, const struct trend *trend,
                       const struct process_growth *process, const struct run *run) {
    struct trend *steady = &merger->steady;
    int64_t from_us = process->start_unix_us - run->start_us + trend->from_us;
    int64_t paused_us = trend->paused_us + (trend->paused_us ? run->end_us - end_of(process) : 0);
    if (!steady->processes++) {
        *steady = *trend;
        steady->gained_bytes = 0;
        steady->from_us = from_us;
        steady->paused_us = paused_us;
    }
    if (from_us < steady->from_us) steady->from_us = from_us;
    if (paused_us < steady->paused_us) steady->paused_us = paused_us;
    if (trend->gained_bytes >= merger->most_gained) {
        merger->most_gained = trend->gained_bytes;
        steady->pid = process->pid;
    }
    steady->gained_bytes = sane_figure(steady->gained_bytes + trend->gained_bytes);
    merger->steady_lately |= !process->ended || end_of(process) >= run->recent_us;
    merger->grown_bytes += trend->bytes_per_second * (double)process->growth.to_us / 1e6;
    if (merger->until_us < process->start_unix_us) merger->until_us = process->start_unix_us;
    if (merger->until_us >= end_of(process)) return;
    merger->lived_us += end_of(process) - merger->until_us;
    merger->until_us = end_of(process);
}

/* A doubt in one process outweighs a level in another, and any finding outweighs having none. */
static int weight_of(const struct trend *trend) {
    if (trend->course) return 3;
    if (trend_is_open(trend)) return 4;
    if (trend->reason == REASON_GONE) return 2;
    return trend->reason != REASON_TOO_SHORT && trend->reason != REASON_TOO_FEW_POINTS;
}

static void add_other(struct merger *merger, struct trend trend, int64_t pid) {
    struct trend *other = &merger->other;
    trend.pid = pid;
    trend.processes = 1;
    if (!merger->has_other || weight_of(&trend) > weight_of(other)) {
        *other = trend;
        merger->has_other = true;
    } else if (weight_of(&trend) == weight_of(other)) {
        trend.processes += other->processes;
        int64_t gained_bytes = sane_figure(trend.gained_bytes + other->gained_bytes);
        if (trend.gained_bytes * (int64_t)other->processes > other->gained_bytes) *other = trend;
        other->processes = trend.processes;
        other->gained_bytes = gained_bytes;
    }
}

/* A new worker fills the same caches as the older ones of its parent did. */
static bool is_warming_up(const struct merger *merger, const struct trend *trend,
                          const struct process_growth *process) {
    const struct process_growth *older = merger->levelled;
    return older && older->ppid == process->ppid &&
           process->growth.to_us < older->growth.to_us - older->growth.to_us / 10 &&
           trend->live_bytes <= merger->level_bytes + merger->level_bytes / 20;
}

static void add_trend(struct merger *merger, struct trend trend,
                      const struct process_growth *process, const struct run *run) {
    bool gone = process->ended && (run->goes_on || end_of(process) < run->recent_us);
    if (!gone) merger->live_bytes = sane_figure(merger->live_bytes + trend.live_bytes);
    if (trend.level_bytes > merger->level_bytes) {
        merger->level_bytes = trend.level_bytes;
        merger->levelled = process;
    }
    if ((trend.course == COURSE_STEADY || trend_is_open(&trend)) &&
        is_warming_up(merger, &trend, process))
        trend = (struct trend){.reason = REASON_WARMING_UP,
                               .gained_bytes = trend.gained_bytes,
                               .name = trend.name,
                               .place = trend.place};
    if (trend.course == COURSE_STEADY) return add_steady(merger, &trend, process, run);
    /* A leap may be what ended the process. */
    bool leapt =
        !trend.course && trend.reason == REASON_SUDDEN && end_of(process) >= run->recent_us;
    if (gone && !leapt && weight_of(&trend) > 1)
        trend = (struct trend){.reason = REASON_GONE, .name = trend.name, .place = trend.place};
    add_other(merger, trend, process->pid);
}

/* Steady growth counts if it is recent, or if it came back in another process. */
static struct trend merged(const struct merger *merger) {
    struct trend trend = merger->steady;
    if (merger->steady_lately || trend.processes > 1)
        trend.bytes_per_second = merger->grown_bytes / (double)merger->lived_us * 1e6;
    else if (trend.processes)
        trend = (struct trend){.reason = REASON_ENDED,
                               .name = trend.name,
                               .place = trend.place,
                               .gained_bytes = trend.gained_bytes,
                               .processes = 1,
                               .pid = trend.pid};
    else
        trend = merger->other;
    trend.live_bytes = merger->live_bytes;
    return trend;
}

static void add_rows(struct mergers *mergers, const struct trends *trends,
                     const struct process_growth *process, const struct run *run) {
    array_each (trend, trends) {
        uint64_t key = trend->place ? place_key(trend->place, true) : (uintptr_t)trend->name;
        add_trend(array_keyed(mergers, &mergers->index, key), *trend, process, run);
    }
}

/* Frees the mergers. */
static struct trends merged_rows(struct mergers *mergers) {
    struct trends trends = {0};
    array_each (merger, mergers) *array_add(&trends) = merged(merger);
    trends_sort(&trends);
    free(mergers->rows);
    map_free(&mergers->index);
    return trends;
}

static int by_start(const void *a, const void *b) {
    const struct process_growth *left = a, *right = b;
    return ORDER(left->start_unix_us, right->start_unix_us) ?: ORDER(left->pid, right->pid);
}

static struct growth merge(const struct growth_sum *sum) {
    struct run run = {.start_us = sum->processes.rows->start_unix_us};
    array_each (process, &sum->processes) {
        if (end_of(process) > run.end_us) run.end_us = end_of(process);
        run.goes_on |= !process->ended;
    }
    struct growth growth = {.to_us = run.end_us - run.start_us,
                            .last_us = sum->processes.rows->growth.last_us,
                            .processes = sum->processes.count};
    bool part = growth.last_us && growth.last_us < growth.to_us;
    growth.from_us = part ? growth.to_us - growth.last_us : growth.to_us / 3;
    run.recent_us = run.end_us - (part ? growth.last_us : growth.to_us / 3);
    struct merger heap = {0}, rss = {0}, mapped = {0};
    struct mergers tags = {0}, sites = {0}, mapped_sites = {0};
    array_each (process, &sum->processes) {
        if (part && end_of(process) < run.recent_us) continue;
        growth.judged |= process->growth.judged;
        add_trend(&heap, process->growth.heap, process, &run);
        add_trend(&rss, process->growth.rss, process, &run);
        add_trend(&mapped, process->growth.mapped, process, &run);
        add_rows(&tags, &process->growth.tags, process, &run);
        add_rows(&sites, &process->growth.sites, process, &run);
        add_rows(&mapped_sites, &process->growth.mapped_sites, process, &run);
    }
    growth.heap = merged(&heap);
    growth.rss = merged(&rss);
    growth.mapped = merged(&mapped);
    growth.tags = merged_rows(&tags);
    growth.sites = merged_rows(&sites);
    growth.mapped_sites = merged_rows(&mapped_sites);
    if (trends_steadiest(&growth.tags) || trends_steadiest(&growth.sites))
        trend_deny_level(&growth.heap);
    return growth;
}

struct growth growth_sum_close(struct growth_sum *sum) {
    struct growth growth = sum->processes.rows->growth;
    if (sum->processes.count > 1) {
        array_sort(&sum->processes, by_start);
        growth = merge(sum);
        array_each (process, &sum->processes) growth_free(&process->growth);
    }
    free(sum->processes.rows);
    return growth;
}
