#include "tagger/time/requests.h"

#include "tagger/base/contended.h"
#include "tagger/time/names.h"
#include "tagger/time/places.h"

/* An id is a serial number above an index, and the head of the free list a count of its changes
 * above one more than an index. */
enum { INDEX_BITS = 18 };
#define INDEX_MASK ((UINT64_C(1) << INDEX_BITS) - 1)

static struct request *request_at(const struct time_accounts *accounts, uint64_t index) {
    return (struct request *)accounts->requests.start + index;
}

static uint64_t index_of(const struct time_accounts *accounts, const struct request *request) {
    return (uint64_t)(request - request_at(accounts, 0));
}

static struct open_request_record *open_mark(const struct time_accounts *accounts, uint64_t id) {
    return &accounts->heap->ledger.view.open_requests[id & INDEX_MASK];
}

__attribute__((noinline)) static struct request *take_free(struct time_accounts *accounts) {
    uint64_t head = LOAD_ACQUIRE(accounts->free_requests);
    while (head & INDEX_MASK) {
        struct request *request = request_at(accounts, (head & INDEX_MASK) - 1);
        uint64_t next = (head | INDEX_MASK) + 1 + LOAD_RELAXED(request->next_free);
        if (atomic_compare_exchange_weak(&accounts->free_requests, &head, next)) return request;
    }
    uint32_t count = LOAD_RELAXED(accounts->request_count);
    do {
        if (!region_reach(&accounts->requests, (count + 1) * sizeof(struct request)) ||
            !ledger_reach(&accounts->heap->ledger, SECTION_OPEN_REQUESTS, count + 1))
            return NULL;
    } while (!atomic_compare_exchange_weak(&accounts->request_count, &count, count + 1));
    _Atomic uint32_t *marks =
        &accounts->heap->ledger.view.header->sections[SECTION_OPEN_REQUESTS].count;
    for (uint32_t seen = LOAD_RELAXED(*marks); seen <= count;)
        if (atomic_compare_exchange_weak(marks, &seen, count + 1)) break;
    return request_at(accounts, count);
}

/* A request on the free list stays claimed, so that a stale id can't take it. */
static void put_free(struct stopwatch *stopwatch, struct request *request) {
    struct time_accounts *accounts = stopwatch->accounts;
    STORE_RELAXED(open_mark(accounts, index_of(accounts, request))->open, 0);
    STORE_RELAXED(request->id, 0);
    if (LIKELY(!stopwatch->spare_request)) {
        stopwatch->spare_request = request;
        return;
    }
    uint64_t head = LOAD_RELAXED(accounts->free_requests);
    do STORE_RELAXED(request->next_free, (uint32_t)(head & INDEX_MASK));
    while (!atomic_compare_exchange_weak(&accounts->free_requests, &head,
                                         (head | INDEX_MASK) + 2 + index_of(accounts, request)));
}

static void release(struct request *request) {
    STORE_RELEASE(request->claimed, false);
}

/* A suspended request, or NULL. */
__attribute__((noinline)) static struct request *claim(const struct time_accounts *accounts,
                                                       uint64_t id) {
    if (!id || (id & INDEX_MASK) >= LOAD_ACQUIRE(accounts->request_count)) return NULL;
    struct request *request = request_at(accounts, id & INDEX_MASK);
    if (LOAD_ACQUIRE(request->id) != id || atomic_exchange(&request->claimed, true)) return NULL;
    if (LOAD_RELAXED(request->id) == id) return request;
    release(request);
    return NULL;
}

/* `counts` is false for the reading that starts a run. */
__attribute__((noinline)) static void read_runtime(const struct time_accounts *accounts,
                                                   struct request *request, bool counts) {
    struct timed_record *record = &request->recording.record;
    struct runtime_reading reading;
    if (!accounts->options.meters.runtime(&reading)) return;
    for (unsigned i = 0; counts && record->has_runtime && i < RUNTIME_COUNTERS; i++)
        record->runtime[i] += elapsed(request->since_runtime.counters[i], reading.counters[i]);
    if (!record->has_runtime) record->first_cpu = reading.cpu;
    record->has_runtime = true;
    record->migrated |= reading.cpu != record->first_cpu;
    record->last_cpu = reading.cpu;
    request->since_runtime = reading;
}

/* Another thread's loop says nothing of a request that last ran elsewhere. */
static uint64_t held_ns(const struct stopwatch *stopwatch, const struct request *request,
                        uint64_t now) {
    return request->recording.record.tid == stopwatch->tid ? turns_held_ns(&stopwatch->turns, now)
                                                           : 0;
}

__attribute__((noinline)) static void end_suspension(const struct stopwatch *stopwatch,
                                                     struct request *request, uint64_t now) {
    recording_end_suspension(&request->recording, now, held_ns(stopwatch, request, now));
}

static void run(struct stopwatch *stopwatch, struct request *request, uint64_t since_ns,
                uint64_t now) {
    struct recording *recording = &request->recording;
    places_add_sites(stopwatch);
    aftermath_drop(&stopwatch->aftermath, stopwatch->account->net);
    if (UNLIKELY(stopwatch->accounts->options.meters.runtime))
        read_runtime(stopwatch->accounts, request, false);
    recording->since_ns = since_ns;
    recording->since_cpu_ns = stopwatch_cpu_ns(stopwatch, now);
    recording->since_allocated = stopwatch->account->allocated;
    recording->since_net = stopwatch->account->net;
    recording->first_depth = 0;
    for (const struct open_scope *scope = stopwatch->scopes + 1; UNLIKELY(scope <= stopwatch->top);
         scope++)
        recording->first_depth +=
            scope->route.kind == ENTRY_HOSTCALL || scope->request != LOAD_RELAXED(request->id);
    stopwatch->request = request;
    stopwatch_set_root(stopwatch, request->name_node);
    stopwatch_note_record(stopwatch, recording);
}

const struct timed_record *stopwatch_request_so_far(struct stopwatch *stopwatch, uint64_t now) {
    struct request *request = stopwatch->request;
    if (!request) return NULL;
    stopwatch_settle(stopwatch, &request->recording, now, stopwatch_cpu_ns(stopwatch, now));
    if (UNLIKELY(stopwatch->accounts->options.meters.runtime))
        read_runtime(stopwatch->accounts, request, true);
    return &request->recording.record;
}

static struct request *stop(struct stopwatch *stopwatch, uint64_t now) {
    struct request *request = stopwatch->request;
    stopwatch_request_so_far(stopwatch, now);
    if (UNLIKELY(stopwatch->aftermath.buffer))
        request->recording.record.net_bytes += aftermath_settle_buffer(stopwatch);
    stopwatch->request = NULL;
    stopwatch_set_root(stopwatch, 0);
    return request;
}

__attribute__((noinline)) static void put_aside(struct stopwatch *stopwatch, uint64_t now) {
    release(stop(stopwatch, now));
}

static void give_name(struct stopwatch *stopwatch, struct request *request, uint16_t name,
                      bool row) {
    struct timed_record *record = &request->recording.record;
    request->name_node = request_names_give(stopwatch, record, name, row);
    STORE_RELAXED(open_mark(stopwatch->accounts, LOAD_RELAXED(request->id))->name, record->name);
}

void stopwatch_name_request(struct stopwatch *stopwatch, uint16_t name, bool row) {
    give_name(stopwatch, stopwatch->request, name, row);
    stopwatch_set_root(stopwatch, stopwatch->request->name_node);
}

bool time_accounts_have_request(const struct time_accounts *accounts, uint64_t id) {
    return id && (id & INDEX_MASK) < LOAD_ACQUIRE(accounts->request_count) &&
           LOAD_ACQUIRE(request_at(accounts, id & INDEX_MASK)->id) == id;
}

bool time_accounts_cancel_request(struct time_accounts *accounts, uint64_t id) {
    return time_accounts_have_request(accounts, id) &&
           atomic_exchange(&open_mark(accounts, id)->open, 0);
}

uint64_t stopwatch_begin_request(struct stopwatch *stopwatch, uint16_t name, uint64_t start_ns,
                                 uint64_t now) {
    struct time_accounts *accounts = stopwatch->accounts;
    if (UNLIKELY(stopwatch->request)) put_aside(stopwatch, now);
    struct request *request =
        LIKELY(stopwatch->spare_request) ? stopwatch->spare_request : take_free(accounts);
    stopwatch->spare_request = NULL;
    if (UNLIKELY(!request)) {
        ledger_limit(&accounts->heap->ledger, LIMIT_REQUESTS_FULL, NULL,
                     "131,072 requests can be open at once; more were begun, and not recorded");
        return 0;
    }
    uint64_t serial = contended_count(&accounts->requests_begun);
    uint64_t id = (serial + 1) << INDEX_BITS | index_of(accounts, request);
    STORE_RELAXED(request->claimed, true);
    STORE_RELEASE(request->id, id);
    request->address = 0;
    request->heap_bytes = LOAD_RELAXED(accounts->heap->published);
    request->connection_count = 0;
    recording_begin(&request->recording, RECORD_REQUEST, start_ns, accounts->options.hostcall_cpu);
    request->recording.record.number = serial - accounts->parents_requests;
    give_name(stopwatch, request, name, true);
    STORE_RELAXED(open_mark(accounts, id)->start_ns, start_ns);
    STORE_RELEASE(open_mark(accounts, id)->open, 1);
    request->recording.detail.queued_ns = elapsed(start_ns, now);
    run(stopwatch, request, start_ns, now);
    return id;
}

void stopwatch_suspend_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now) {
    if (id && id == stopwatch_running_request(stopwatch)) put_aside(stopwatch, now);
}

void stopwatch_resume_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now) {
    struct request *request = claim(stopwatch->accounts, id);
    if (!request) return;
    if (UNLIKELY(stopwatch->request)) put_aside(stopwatch, now);
    end_suspension(stopwatch, request, now);
    run(stopwatch, request, now, now);
}

/* A teardown may come inside the last request, or before an earlier one has been closed. */
static void note_served(const struct time_accounts *accounts, const struct request *request) {
    if (LOAD_RELAXED(request->id) >> INDEX_BITS != LOAD_RELAXED(accounts->requests_begun)) return;
    STORE_RELAXED(accounts->heap->ledger.view.timing->served_bytes,
                  at_least(LOAD_RELAXED(accounts->heap->published), request->heap_bytes));
}

void stopwatch_end_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now, bool kept) {
    bool running = LIKELY(id) && LIKELY(id == stopwatch_running_request(stopwatch));
    struct request *request = running ? stop(stopwatch, now) : claim(stopwatch->accounts, id);
    if (!request) return;
    struct timed_record *record = &request->recording.record;
    record->elapsed_ns = larger(elapsed(record->start_ns, now), record->wall_ns);
    if (!running) end_suspension(stopwatch, request, now);
    record->tid = stopwatch->tid;
    note_served(stopwatch->accounts, request);
    if (LIKELY(kept && LOAD_RELAXED(open_mark(stopwatch->accounts, id)->open)))
        stopwatch_publish(stopwatch, &request->recording);
    put_free(stopwatch, request);
}

void stopwatch_answer_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now) {
    bool running = LIKELY(id) && LIKELY(id == stopwatch_running_request(stopwatch));
    uint16_t name_node = running ? stopwatch->request->name_node : 0;
    stopwatch_end_request(stopwatch, id, now, true);
    if (running) aftermath_run_on(stopwatch, name_node);
}

void stopwatch_note_answer(struct stopwatch *stopwatch, uint64_t id, uint64_t now) {
    struct request *request = claim(stopwatch->accounts, id);
    if (!request) return;
    recording_end_wait_for_peer(&request->recording, now - held_ns(stopwatch, request, now));
    request->recording.awaited = 0;
    release(request);
}

void stopwatch_add_phase(struct stopwatch *stopwatch, uint64_t id, uint16_t phase, uint64_t wall_ns,
                         uint64_t cpu_ns) {
    struct time_accounts *accounts = stopwatch->accounts;
    bool running = id && id == stopwatch_running_request(stopwatch);
    struct request *request = running ? stopwatch->request : claim(accounts, id);
    if (!request) return;
    if (phase && entries_publish(accounts->entries, &accounts->heap->ledger, phase))
        recording_add_phase(&request->recording, phase, wall_ns, cpu_ns, true);
    if (!running) release(request);
}

enum connection_source stopwatch_use_connection(struct stopwatch *stopwatch, uintptr_t connection,
                                                bool opened) {
    struct request *request = stopwatch->request;
    if (!request) return SOURCE_NONE;
    for (unsigned i = 0; i < request->connection_count; i++)
        if (request->connections[i] == connection) return opened ? SOURCE_NEW : SOURCE_REQUEST;
    bool room = request->connection_count < REQUEST_CONNECTIONS_MAX;
    if (room) request->connections[request->connection_count++] = connection;
    return opened ? SOURCE_NEW : room ? SOURCE_WORKER : SOURCE_NONE;
}

void stopwatch_orphan_request(struct stopwatch *stopwatch) {
    struct request *request = stopwatch->request;
    stopwatch->request = NULL;
    if (request && request->address)
        put_free(stopwatch, request);
    else if (request)
        release(request);
}
