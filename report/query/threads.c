#include "report/query/threads.h"

struct threads threads_at(const struct trace *trace, const struct snapshot *now,
                          enum thread_match match) {
    struct threads threads = {.match = match, .trace = trace, .now = now};
    threads_add(&threads, now);
    return threads;
}

static struct thread thread_of(const struct threads *threads, const struct tally *tally,
                               bool superseded) {
    struct thread thread = {.key = (uintptr_t)tally->name,
                            .name = tally->name,
                            .count = tally->count,
                            .superseded = superseded};
    if (threads->match == THREADS_BY_NAME) return thread;
    thread.id = tally->id;
    thread.tid = tally->tid;
    thread.finished = tally->finished || superseded;
    if (threads->match == THREADS_APART || !thread.finished)
        thread.key = key_join(trace_key(&threads->trace->header), (uint64_t)tally->id);
    return thread;
}

void threads_add(struct threads *threads, const struct snapshot *snapshot) {
    array_each (tally, &snapshot->threads) {
        uint32_t *position = map_slot(&threads->by_id, (uint32_t)tally->id);
        if (*position) continue;
        struct thread thread = thread_of(threads, tally, snapshot->seq < threads->now->seq);
        struct thread *row = array_keyed(&threads->rows, &threads->by_key, thread.key);
        *position = (uint32_t)(row - threads->rows.rows) + 1;
        /* A thread that has left the list was folded by its process, and is in a count already. */
        if (!row->name) {
            *row = thread;
        } else if (row->superseded || !thread.superseded) {
            row->count = wrapping_add(row->count, thread.count, 1);
            row->tid = 0;
        }
    }
}

struct thread threads_find(const struct threads *threads, uint32_t id) {
    uint32_t position = map_get(&threads->by_id, id);
    if (position) return threads->rows.rows[position - 1];
    return (struct thread){.name = name_of(UNATTRIBUTED)};
}

void threads_free(struct threads *threads) {
    free(threads->rows.rows);
    map_free(&threads->by_key);
    map_free(&threads->by_id);
}
