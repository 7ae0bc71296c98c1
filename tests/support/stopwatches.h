/* Two threads' stopwatches, on clocks that the tests set. */
#pragma once

#include "tagger/time/quick.h"
#include "tagger/time/ring.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>

static struct entries entries = ENTRIES_EMPTY;
static struct time_accounts time_accounts;
static struct account accounts[2];
static struct stopwatch stopwatches[2];
static uint16_t heap_nodes[2];
static uint64_t cpu_clock, cost_clock;

static uint64_t read_cpu(struct stopwatch *own __attribute__((unused)),
                         bool exact __attribute__((unused))) {
    return cpu_clock;
}

static uint64_t read_cost(struct stopwatch *own __attribute__((unused))) {
    return cost_clock;
}

static inline void open_time_accounts(struct time_options options) {
    open_accounts("");
    options.meters = (struct meters){.cpu_ns = read_cpu, .cost = read_cost};
    options.ring_size = options.ring_size ?: 600;
    cr_assert(time_accounts_open(&time_accounts, &heap, &entries, &options));
    for (int i = 0; i < 2; i++) {
        accounts[i] = account_named("main");
        stopwatch_begin(&stopwatches[i], &time_accounts, &accounts[i], &heap_nodes[i], 0);
    }
}

static inline uint16_t named(enum entry_kind kind, const char *name) {
    return entries_intern(&entries, kind, name, CLASS_NONE, 0);
}

static inline uint16_t span(const char *name) {
    return named(ENTRY_SPAN, name);
}

static inline uint16_t call(const char *name, enum hostcall_class class) {
    return entries_intern(&entries, ENTRY_HOSTCALL, name, class, 0);
}

/* How often the two functions below were asked to try the quick way, and it served. */
static unsigned quick_enters, quick_leaves;

static inline uint64_t enter_by(struct stopwatch *own, bool quickly, scope_name name,
                                uint64_t now) {
    struct open_scope *scope =
        quickly && now >= own->settled_ns ? quick_prepare(own, name, now % 2) : NULL;
    if (scope) {
        scope_set_place(scope, (struct scope_place){0});
        quick_enter(own, scope, false, now);
        quick_enters++;
        return scope->token;
    }
    scope = stopwatch_open_scope(own, name, (struct scope_place){0});
    return scope ? stopwatch_start_scope(own, scope, now) : 0;
}

static inline void leave_by(struct stopwatch *own, bool quickly, uint64_t token, uint64_t now,
                            int64_t moved) {
    if (quickly && quick_may_leave(own->top, token) &&
        quick_leave(own, own->top, false, now, moved))
        quick_leaves++;
    else
        stopwatch_leave_scope(
            own, token, now,
            &(struct outcome){.bytes = moved > 0 ? (uint64_t)moved : 0, .failed = moved < 0});
}
