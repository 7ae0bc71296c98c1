#include "preload/protocols/boundaries/http/connection.h"

#include "preload/state/profiler.h"
#include "preload/wrap/hostcalls/watch.h"

#include <linux/futex.h>
#include <time.h>

enum { DESCRIPTORS_MAX = 1 << 20, WAITING_MAX = 1 << 20, NAP_NS = 50000, NAPS_MAX = 20000 };

struct region http_connections = {.capacity = DESCRIPTORS_MAX * sizeof(struct http_connection)};

/* Numbered from 1. */
static struct {
    struct region memory;
    _Atomic uint32_t holder;
    uint32_t count, free;
} waiting = {.memory.capacity = WAITING_MAX * sizeof(struct http_exchange)};

/* heaptag's own locks cost two system calls. This one holds the process's id, so a forked child
 * finds it free. A holder that keeps it for a second was left by a handler's longjmp. */
__attribute__((noinline)) void http_hold_slowly(_Atomic uint32_t *holder) {
    uint32_t own = fork_page.pid + 1;
    for (unsigned naps = 0; atomic_exchange(holder, own) == own && naps < NAPS_MAX; naps++)
        OS_CALL(SYS_futex, holder, FUTEX_WAIT_PRIVATE, own, &(struct timespec){.tv_nsec = NAP_NS});
}

struct http_connection *http_connection_reach(int descriptor) {
    size_t end = ((size_t)descriptor + 1) * sizeof(struct http_connection);
    return region_reach(&http_connections, end) ? http_connection_at(descriptor) : NULL;
}

void http_connection_use(struct http_connection *connection, enum http_use use) {
    STORE_RELAXED(connection->use, (uint8_t)use);
    watch_set_state((int)(connection - (struct http_connection *)http_connections.start), use);
}

static struct http_exchange *waiting_at(uint32_t number) {
    return (struct http_exchange *)waiting.memory.start + number - 1;
}

__attribute__((noinline)) bool http_connection_queue(struct http_connection *connection,
                                                     struct http_exchange exchange) {
    http_hold_slowly(&waiting.holder);
    uint32_t number = waiting.free;
    if (number)
        waiting.free = waiting_at(number)->next;
    else if (region_reach(&waiting.memory, (waiting.count + 1) * sizeof exchange))
        number = ++waiting.count;
    STORE_RELEASE(waiting.holder, 0);
    if (!number) return false;
    *waiting_at(number) = exchange;
    *(connection->oldest ? &waiting_at(connection->newest)->next : &connection->oldest) = number;
    connection->newest = number;
    return true;
}

void http_connection_advance(struct http_connection *connection) {
    uint32_t number = connection->oldest;
    connection->first = UNLIKELY(number) ? *waiting_at(number) : (struct http_exchange){0};
    if (LIKELY(!number)) return;
    connection->oldest = connection->first.next;
    http_hold_slowly(&waiting.holder);
    waiting_at(number)->next = waiting.free;
    waiting.free = number;
    STORE_RELEASE(waiting.holder, 0);
}
