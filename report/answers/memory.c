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

struct memory_sum {
    int64_t last_us;
    size_t count;
    struct memory first; /* the answer if no other process comes; its growth is in the sum below */
    struct rss_sum rss;
    struct mappings mappings;
    struct map running; /* by pid */
    struct timeline_sum timeline;
    struct growth_sum growth;
};

struct memory_sum *memory_sum_open(int64_t last_us) {
    struct memory_sum *sum = xcalloc(1, sizeof *sum);
    sum->last_us = last_us;
    return sum;
}

void memory_sum_add(struct memory_sum *sum, struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    const struct trace_header *header = &trace->header;
    struct timeline timeline = timeline_of(trace);
    bool ended = trace->fate != FATE_RUNNING;
    rss_sum_add(&sum->rss, moment);
    mappings_add(&sum->mappings, moment, !map_get(&sum->running, (uint64_t)header->ppid));
    if (!moment->emptied) *map_slot(&sum->running, (uint64_t)header->pid) = 1;
    timeline_sum_add(&sum->timeline, &timeline, header->start_unix_us, ended);
    growth_sum_add(&sum->growth,
                   (struct process_growth){growth_of(moment, &timeline, sum->last_us), header->pid,
                                           header->start_unix_us, ended});
    if (sum->count++) return timeline_free(&timeline);
    sum->first = (struct memory){.rss = rss_account_at(trace, moment->snapshot),
                                 .mappings = mappings_at(moment),
                                 .timeline = timeline};
}

struct memory memory_sum_close(struct memory_sum *sum) {
    mappings_sort(&sum->mappings);
    struct memory all = {.rss = rss_sum_close(&sum->rss),
                         .mappings = sum->mappings,
                         .timeline = timeline_sum_close(&sum->timeline)};
    struct memory memory = sum->count > 1 ? all : sum->first;
    memory_free(sum->count > 1 ? &sum->first : &all);
    if (sum->count) memory.growth = growth_sum_close(&sum->growth);
    map_free(&sum->running);
    free(sum);
    return memory;
}
