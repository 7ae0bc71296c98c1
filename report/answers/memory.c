#include "report/answers/memory.h"

#include "report/answers/growth/sum.h"
#include "report/model/timeline_sum.h"

struct memory memory_at(struct moment *moment, int64_t last_us) {
    const struct trace *trace = &moment->profile->trace;
    struct memory memory = {.rss = rss_account_at(trace, moment->snapshot),
                            .mappings = mappings_at(moment),
                            .timeline = timeline_of(trace)};
    memory.growth = growth_of(moment, &memory.timeline, last_us);
    return memory;
}

void memory_free(struct memory *memory) {
    mappings_free(&memory->mappings);
    timeline_free(&memory->timeline);
    growth_free(&memory->growth);
}

enum { ABSENT, ENDED, RUNNING };

struct memory_sum {
    int64_t last_us;
    size_t count;
    struct memory first; /* the answer if no other process comes; its growth is in the sum below */
    struct rss_sum rss;
    struct mappings mappings;
    struct map presence;          /* by pid */
    int64_t highest_mapped_bytes; /* of any one process */
    struct timeline_sum timeline;
    struct growth_sum growth;
};

struct memory_sum *memory_sum_open(int64_t last_us) {
    struct memory_sum *sum = xcalloc(1, sizeof *sum);
    sum->last_us = last_us;
    return sum;
}

static int64_t inherited_mapped_bytes(const struct trace *trace) {
    int64_t bytes = 0;
    array_each (cell, &trace_last(trace)->mapped)
        if (!cell->thread) bytes = sane_figure(bytes + cell->counts.at_peak_bytes);
    return bytes;
}

void memory_sum_add(struct memory_sum *sum, struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    const struct trace_header *header = &trace->header;
    struct timeline timeline = timeline_of(trace);
    bool ended = !fate_is_alive(trace->fate);
    rss_sum_add(&sum->rss, moment);
    /* A parent has what its child inherited, unless it ended and left the child running. */
    uint32_t parent = map_get(&sum->presence, (uint64_t)header->ppid);
    mappings_add(&sum->mappings, moment, parent == ABSENT || (parent == ENDED && !moment->emptied));
    *map_slot(&sum->presence, (uint64_t)header->pid) = moment->emptied ? ENDED : RUNNING;
    if (moment->snapshot->mapped_peak_bytes > sum->highest_mapped_bytes)
        sum->highest_mapped_bytes = moment->snapshot->mapped_peak_bytes;
    int64_t parents_bytes = parent == ABSENT ? 0 : inherited_mapped_bytes(trace);
    timeline_sum_add(&sum->timeline, &timeline, header->start_unix_us, ended, parents_bytes);
    struct growth growth = growth_of(moment, &timeline, sum->last_us);
    growth.mapped.live_bytes = sane_figure(growth.mapped.live_bytes - parents_bytes);
    growth_sum_add(&sum->growth, (struct process_growth){growth, header->pid, header->ppid,
                                                         header->start_unix_us, ended});
    if (sum->count++) return timeline_free(&timeline);
    sum->first = (struct memory){.rss = rss_account_at(trace, moment->snapshot),
                                 .mappings = mappings_at(moment),
                                 .timeline = timeline};
}

/* The processes did not all peak at once, so the peak is the most that they were seen to have. */
static void lower_mapped_peak(struct memory *all, int64_t highest_bytes) {
    struct mappings *mappings = &all->mappings;
    if (mappings->live_bytes > highest_bytes) highest_bytes = mappings->live_bytes;
    array_each (point, &all->timeline.points)
        if (point->mapped_bytes > highest_bytes) highest_bytes = point->mapped_bytes;
    if (mappings->peak_bytes > highest_bytes) mappings->peak_bytes = highest_bytes;
    if (mappings->python_arenas.at_peak_bytes > highest_bytes)
        mappings->python_arenas.at_peak_bytes = highest_bytes;
}

struct memory memory_sum_close(struct memory_sum *sum) {
    mappings_sort(&sum->mappings);
    struct memory all = {.rss = rss_sum_close(&sum->rss),
                         .mappings = sum->mappings,
                         .timeline = timeline_sum_close(&sum->timeline)};
    lower_mapped_peak(&all, sum->highest_mapped_bytes);
    struct memory memory = sum->count > 1 ? all : sum->first;
    memory_free(sum->count > 1 ? &sum->first : &all);
    if (sum->count) memory.growth = growth_sum_close(&sum->growth);
    if (memory.rss.shared_once)
        memory.growth.rss.live_bytes = memory.rss.rss_bytes - memory.rss.parts[RSS_OWN];
    map_free(&sum->presence);
    free(sum);
    return memory;
}
