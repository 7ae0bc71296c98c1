/* A thread's stopwatch and clocks, and the guard around their use. A thread gets them at its first
 * scope or hostcall, on the cold stack. No malloc; errno is left alone. */
#pragma once

#include "preload/state/descriptors.h"
#include "preload/time/clock.h"
#include "preload/workers/enter.h"
#include "tagger/time/scope.h"

enum { NAMES_REMEMBERED = 64 };

/* An entry that heaptag.h named. The address is only a hint, since a buffer may be used again. */
struct known_name {
    const char *address; /* NULL if cpu_same_text may not read there */
    uint16_t entry;
    uint8_t kind, length;
};

struct timed_thread {
    /* While the stopwatch is being changed, an address on the stack of the call that does so. The
     * hostcalls of a signal handler then pass untimed. */
    _Alignas(CACHE_LINE) uintptr_t busy;
    struct clock clock;
    uint64_t cpu_ns;     /* the kernel's last answer */
    uint32_t forks;      /* the profiler's, when its thread got it */
    uint32_t slow_round; /* these four are slow.c's */
    int slow_timer;
    bool slow_is_set, slow_was_blocked;
    struct kept_file counter;
    uint64_t counter_id, counter_reading;
    struct timed_thread *next_free;
    uint64_t ended_token, ended_ns; /* the last scope that could not be left quickly, and when */
    struct known_name names[NAMES_REMEMBERED];
    struct stopwatch stopwatch;
};

struct timed_process {
    bool on, hostcalls;
    struct entries entries;
    struct time_accounts accounts;
};

extern INTERNAL struct timed_process timed_process;

/* Once, when the settings are known and there is a ledger. */
void timed_process_open(void);
/* For a detach, once no thread uses its stopwatch. */
void timed_process_close(void);
/* From the constructor. */
void timed_process_start_main_thread(void);
/* Before a seccomp filter goes in; and for good, when the tick counter is to be forbidden. */
void timed_process_confine(bool without_ticks);

/* Before the last snapshot: says so if scopes or requests are still open, on any thread. */
void timed_process_end_process(void);

/* snapshots_take, whose time is then no part of a hostcall that it interrupts. */
void timed_thread_take_snapshot(const char *reason, const char *label, bool outside_allocator);

/* Whether this call is the program's, in the process that the ledger is for or a forked child. */
ALWAYS_INLINE bool is_programs_call(void) {
    return LIKELY(!self.shared) &&
           (LIKELY(gate_is_open()) || (!gate_is_shut() && profiler_may_act()));
}

/* NULL if the thread has yet to time anything. It is not taken. */
ALWAYS_INLINE struct timed_thread *timed_thread_of_self(void) {
    return self.worker ? self.worker->timed_thread : NULL;
}

struct timed_thread *timed_thread_take_slowly(uintptr_t stack, bool adopt);

/* For the calling thread's own, with its gate open. */
ALWAYS_INLINE bool timed_thread_seize(struct timed_thread *own, uintptr_t stack) {
    if (UNLIKELY(own->busy || !timed_process.on)) return false;
    own->busy = stack;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

/* NULL wherever anything is out of the ordinary. */
ALWAYS_INLINE struct timed_thread *timed_thread_take_quickly(uintptr_t stack) {
    if (UNLIKELY(!gate_is_open())) return NULL;
    struct timed_thread *own = self.worker->timed_thread;
    return LIKELY(own) && LIKELY(timed_thread_seize(own, stack)) ? own : NULL;
}

/* The thread's, which must be given back; or NULL if nothing may be timed. With `adopt`, a forked
 * child that has no ledger gets one. */
ALWAYS_INLINE struct timed_thread *timed_thread_take(uintptr_t stack, bool adopt) {
    struct timed_thread *own = timed_thread_take_quickly(stack);
    return LIKELY(own) ? own : timed_thread_take_slowly(stack, adopt);
}

ALWAYS_INLINE void timed_thread_give_back(struct timed_thread *own) {
    atomic_signal_fence(memory_order_seq_cst);
    own->busy = 0;
}

#define TIMED_THREAD_TAKE(adopt) timed_thread_take((uintptr_t)__builtin_frame_address(0), adopt)

/* Also lets the timeline take a point, in a program that allocates little. */
uint64_t timed_thread_set_clock(struct timed_thread *own);

ALWAYS_INLINE uint64_t timed_thread_now(struct timed_thread *own) {
    uint64_t now;
    return LIKELY(clock_read(&own->clock, &now)) ? now : timed_thread_set_clock(own);
}

/* After a wait or a sleep, the thread's CPU time can't be assumed. */
ALWAYS_INLINE void timed_thread_note_wait(void) {
    struct timed_thread *own = timed_thread_of_self();
    if (own) cpu_clock_note_wait(&own->stopwatch.cpu);
}

/* Drops the scopes that are bound to the stack at or below this address. */
void timed_thread_drop_dead(struct timed_thread *own, uintptr_t stack);

/* Discards the running request if it is a call whose address is below this one. */
void timed_thread_drop_request(struct timed_thread *own, uintptr_t stack);

/* Opens a scope, and gives its token; 0 without room. */
uint64_t timed_thread_enter(struct timed_thread *own, scope_name name, struct scope_place place);
