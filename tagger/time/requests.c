#include "tagger/time/requests.h"

/* An id is a serial number above an index, and the head of the free list a count of its changes
 * above one more than an index. */
enum { INDEX_BITS = 18 };
#define INDEX_MASK ((UINT64_C(1) << INDEX_BITS) - 1)

static struct request *request_at(const struct times *times, uint64_t index) {
    return (struct request *)times->requests.start + index;
}

static uint64_t index_of(const struct times *times, const struct request *request) {
    return (uint64_t)(request - request_at(times, 0));
}

static struct request *take_free(struct times *times) {
    uint64_t head = LOAD_ACQUIRE(times->free_requests);
    while (head & INDEX_MASK) {
        struct request *request = request_at(times, (head & INDEX_MASK) - 1);
        uint64_t next = (head | INDEX_MASK) + 1 + LOAD_RELAXED(request->next_free);
        if (atomic_compare_exchange_weak(&times->free_requests, &head, next)) return request;
    }
    uint32_t count = LOAD_RELAXED(times->request_count);
    do {
        if (!region_reach(&times->requests, (count + 1) * sizeof(struct request))) return NULL;
    } while (!atomic_compare_exchange_weak(&times->request_count, &count, count + 1));
    return request_at(times, count);
}

/* It stays claimed while it is free. */
static void put_free(struct keeper *keeper, struct request *request) {
    struct times *times = keeper->times;
    STORE_RELAXED(request->id, 0);
    if (!keeper->spare_request) {
        keeper->spare_request = request;
        return;
    }
    uint64_t head = LOAD_RELAXED(times->free_requests);
    do STORE_RELAXED(request->next_free, (uint32_t)(head & INDEX_MASK));
    while (!atomic_compare_exchange_weak(&times->free_requests, &head,
                                         (head | INDEX_MASK) + 2 + index_of(times, request)));
}

static void release(struct request *request) {
    STORE_RELEASE(request->claimed, false);
}

/* A suspended request, or NULL. */
static struct request *claim(const struct times *times, uint64_t id) {
    if (!id || (id & INDEX_MASK) >= LOAD_ACQUIRE(times->request_count)) return NULL;
    struct request *request = request_at(times, id & INDEX_MASK);
    if (LOAD_ACQUIRE(request->id) != id || atomic_exchange(&request->claimed, true)) return NULL;
    if (LOAD_RELAXED(request->id) == id) return request;
    release(request);
    return NULL;
}

/* `counts` is false for the reading that starts a run. */
static void read_runtime(const struct times *times, struct request *request, bool counts) {
    struct timed_record *record = &request->recording.record;
    struct runtime_reading reading;
    if (!times->options.meters.runtime || !times->options.meters.runtime(&reading)) return;
    for (unsigned i = 0; counts && record->has_runtime && i < RUNTIME_COUNTERS; i++)
        record->runtime[i] += elapsed(request->since_runtime.counters[i], reading.counters[i]);
    if (!record->has_runtime) record->first_cpu = reading.cpu;
    record->has_runtime = true;
    record->migrated |= reading.cpu != record->first_cpu;
    record->last_cpu = reading.cpu;
    request->since_runtime = reading;
}

static void run(struct keeper *keeper, struct request *request, uint64_t since_ns) {
    struct recording *recording = &request->recording;
    read_runtime(keeper->times, request, false);
    recording->since_ns = since_ns;
    recording->since_cpu_ns = keeper->times->options.meters.cpu_ns(keeper, false);
    recording->since_allocated = keeper->account->allocated;
    recording->since_net = keeper->account->net;
    recording->first_depth = 0;
    for (const struct open_scope *scope = keeper->scopes + 1; scope <= keeper->top; scope++)
        recording->first_depth +=
            scope->route.kind == ENTRY_HOSTCALL || scope->request != LOAD_RELAXED(request->id);
    keeper->request = request;
    keeper_note_record(keeper, recording);
}

const struct timed_record *request_so_far(struct keeper *keeper, uint64_t now) {
    struct request *request = keeper->request;
    if (!request) return NULL;
    keeper_settle(keeper, &request->recording, now,
                  keeper->times->options.meters.cpu_ns(keeper, false));
    read_runtime(keeper->times, request, true);
    return &request->recording.record;
}

static struct request *stop(struct keeper *keeper, uint64_t now) {
    struct request *request = keeper->request;
    request_so_far(keeper, now);
    keeper->request = NULL;
    return request;
}

uint64_t request_begin(struct keeper *keeper, uint16_t name, uint64_t start_ns, uint64_t now) {
    struct times *times = keeper->times;
    if (keeper->request) release(stop(keeper, now));
    struct request *request = keeper->spare_request ? keeper->spare_request : take_free(times);
    keeper->spare_request = NULL;
    if (!request) {
        ledger_limit(&times->heap->ledger, "requests_full", NULL,
                     "131,072 requests can be open at once; more were begun, and not recorded");
        return 0;
    }
    uint64_t serial = atomic_fetch_add(&times->requests_begun, 1);
    uint64_t id = (serial + 1) << INDEX_BITS | index_of(times, request);
    STORE_RELAXED(request->claimed, true);
    STORE_RELEASE(request->id, id);
    request->address = 0;
    request->connection_count = 0;
    recording_begin(&request->recording, RECORD_REQUEST, start_ns, times->options.hostcall_cpu);
    request->recording.record.number = serial - times->parents_requests;
    if (entries_publish(times->entries, &times->heap->ledger, name))
        request->recording.record.name = name;
    run(keeper, request, start_ns);
    return id;
}

void request_suspend(struct keeper *keeper, uint64_t id, uint64_t now) {
    if (id && id == request_running(keeper)) release(stop(keeper, now));
}

void request_resume(struct keeper *keeper, uint64_t id, uint64_t now) {
    struct request *request = claim(keeper->times, id);
    if (!request) return;
    if (keeper->request) release(stop(keeper, now));
    run(keeper, request, now);
}

void request_end(struct keeper *keeper, uint64_t id, uint64_t now, bool kept) {
    bool running = id && id == request_running(keeper);
    struct request *request = running ? stop(keeper, now) : claim(keeper->times, id);
    if (!request) return;
    struct timed_record *record = &request->recording.record;
    record->elapsed_ns = larger(elapsed(record->start_ns, now), record->wall_ns);
    record->tid = keeper->tid;
    if (kept) keeper_publish(keeper, record);
    put_free(keeper, request);
}

void request_add_phase(struct keeper *keeper, uint64_t id, uint16_t phase, uint64_t wall_ns,
                       uint64_t cpu_ns) {
    struct times *times = keeper->times;
    bool running = id && id == request_running(keeper);
    struct request *request = running ? keeper->request : claim(times, id);
    if (!request) return;
    if (phase && entries_publish(times->entries, &times->heap->ledger, phase))
        recording_add_phase(&request->recording, phase, wall_ns, cpu_ns, true);
    if (!running) release(request);
}

enum connection_source request_use_connection(struct keeper *keeper, uintptr_t connection,
                                              bool opened) {
    struct request *request = keeper->request;
    if (!request) return SOURCE_NONE;
    for (unsigned i = 0; i < request->connection_count; i++)
        if (request->connections[i] == connection) return opened ? SOURCE_NEW : SOURCE_REQUEST;
    bool room = request->connection_count < REQUEST_CONNECTIONS_MAX;
    if (room) request->connections[request->connection_count++] = connection;
    return opened ? SOURCE_NEW : room ? SOURCE_WORKER : SOURCE_NONE;
}

bool requests_any_open(const struct times *times) {
    for (uint32_t index = 0; index < LOAD_ACQUIRE(times->request_count); index++)
        if (LOAD_RELAXED(request_at(times, index)->id)) return true;
    return false;
}

void request_orphan(struct keeper *keeper) {
    struct request *request = keeper->request;
    keeper->request = NULL;
    if (request && request->address)
        put_free(keeper, request);
    else if (request)
        release(request);
}
