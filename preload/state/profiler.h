/* The profiler's state in this process and in each thread. */
#pragma once

#include "tagger/heap/stacks.h"
#include "tagger/rules/settings.h"

#define EXPORT __attribute__((visibility("default")))

enum profiler_state { PROFILER_UNSTARTED, PROFILER_STARTING, PROFILER_ON, PROFILER_OFF };

struct profiler {
    struct heap heap;
    struct settings settings;
    struct identity identity;
    /* The start's half of profiler_ready, which knows every folder and so lies above them. */
    bool (*prepare)(void);
    _Atomic enum profiler_state state; /* a detach keeps just these two */
    _Atomic uintptr_t generations;     /* how many there have been */
    uint32_t forks;                    /* between the program's start and this process */
    _Atomic uint32_t children;         /* how many this process has started */
    bool forks_seen;                   /* the kernel wipes the fork page */
    bool first_of_run;                 /* no profiled process came before this one */
    bool attached;                     /* to a process that was already running */
    struct rules rules;
    const char *debug_folders; /* where rules look for debug files; see elf/debug_file.h */
};

/* The kernel zeroes this page in a forked child, however the child was made. */
struct fork_page {
    /* Odd while the ledger is this process's own. It changes when threads must forget the stacks
     * that they know. */
    _Alignas(PAGE_BYTES_MAX) _Atomic uintptr_t generation;
    uint32_t pid;     /* 0 in a child that libc's fork didn't make, until it has a ledger */
    bool forked_bare; /* in such a child, the allocator's locks may be held for ever */
    struct lock adoption_lock;
    struct lock signal_lock;
    _Atomic unsigned replacing; /* these two are descriptors.c's */
    _Atomic bool opening;
    _Atomic unsigned spawning; /* threads between signals_before_exec and signals_after_exec */
};

enum { TAG_DEPTH_MAX = 64 };

/* Static TLS comes out of each thread's stack, so this stays small. */
struct self {
    uintptr_t gate; /* see gate.h */
    struct worker *worker;
    union context context;
    size_t until_sample; /* see sampled.h */
    uintptr_t hook_work; /* the frame of its work for a hook, or 0 */
    uint32_t forks;      /* the worker is a parent's unless this is the profiler's */
    bool shared;         /* a child of clone may be running with this same TLS */
    bool in_new;         /* it is in a patched operator new, which leaves the gate open */
    uint8_t chores;      /* see chores.h */
    unsigned tag_depth;
    uint16_t tags[TAG_DEPTH_MAX];
};

extern INTERNAL struct profiler profiler;
extern INTERNAL struct fork_page fork_page;
extern INTERNAL _Thread_local struct self self;

/* Whether the ledger may be written. Starts the profiler, or gives a forked child its own ledger,
 * if that is due. Safe in a signal handler once the program has started. */
ALWAYS_INLINE bool profiler_ready(void) {
    return LIKELY(LOAD_ACQUIRE(fork_page.generation)) || profiler.prepare();
}

/* A child may have been given a connection, and answer its request. */
static inline void profiler_note_child(void) {
    atomic_fetch_add_explicit(&profiler.children, 1, memory_order_relaxed);
}

/* Makes every thread forget the stacks that it knows, at its next allocation. */
void profiler_next_generation(void);

/* False in a child of vfork, which shares its parent's memory; and when confined. */
bool profiler_in_own_process(void);

/* The one test before a wrapper's rare work, such as a snapshot: profiling is on, this thread was
 * not interrupted with a lock of heaptag's, and it is not known to be in a child of vfork. A forked
 * child may still need profiler_ready to give it a ledger. */
bool profiler_may_act(void);

/* Says one line on stderr, if this is the run's first process. */
void profiler_complain(const char *subject, const char *text);

/* Records a limit, if there is a ledger to hold it. */
void profiler_limit(enum limit_id id, const char *subject, const char *text);

/* Microseconds on a clock; 0 where it can't be read safely. */
int64_t profiler_clock_us(int clock);
