#include "preload/workers/worker.h"

#include "preload/loader/dynamic.h"
#include "preload/loader/versions.h"
#include "preload/state/cold.h"
#include "preload/state/gate.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/heap/threads.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <time.h>

/* Guarded by the cold stack's lock. */
static struct {
    struct region memory;
    size_t first; /* those before it are a parent's, which libc may still have on a list */
    size_t count;
    size_t next_sweep; /* the count at which to look for dead threads again */
    struct worker *free;
} pool;

static struct worker *spare;
static struct lock spare_lock;
static pthread_key_t ending_key;
static bool have_ending_key;
static struct thread_endings endings;

void workers_tell_endings(struct thread_endings given) {
    endings = given;
}

static struct worker *worker_at(size_t index) {
    return (struct worker *)pool.memory.start + index;
}

static struct worker *add_worker(void) {
    if (!region_reach(&pool.memory, (pool.count + 1) * sizeof(struct worker))) return NULL;
    return worker_at(pool.count++);
}

static void put_free(struct worker *worker) {
    worker->in_use = false;
    worker->next_free = pool.free;
    pool.free = worker;
}

/* A detach unmaps the workers, so after an attach none may be on a thread's list of robust mutexes.
 */
static bool is_gone(const struct worker *worker) {
    if (profiler.attached) return OS_CALL(SYS_tgkill, fork_page.pid, worker->tid, 0) == -ESRCH;
    return __atomic_load_n(&worker->alive.__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED;
}

static void sweep(void) {
    for (size_t i = pool.first; i < pool.count; i++) {
        struct worker *worker = worker_at(i);
        if (!worker->in_use || !is_gone(worker)) continue;
        if (worker->timed_thread) endings.gone(worker);
        threads_release(&profiler.heap, &worker->account);
        memos_close(&worker->memos);
        put_free(worker);
    }
    /* Sweeping for each of many thousands of new threads would take quadratic time. */
    pool.next_sweep = pool.count + (pool.count - pool.first) / 8;
}

static void equip(struct worker *worker) {
    worker->detours = profiler.settings.check_stacks ? DETOUR_CHECK : 0;
    if (profiler.heap.sample_bytes) {
        static uint64_t equipped;
        uint64_t seed = profiler.settings.sample_seed
                            ?: (uint64_t)profiler.identity.start_unix_us ^ fork_page.pid;
        worker->detours = DETOUR_SAMPLE;
        sampler_open(&worker->sampler, profiler.heap.sample_bytes,
                     hash_word(seed) ^ hash_word(++equipped) >> 16, &self.until_sample);
    }
    memos_open(&worker->memos, &worker->first_room, profiler.settings.stacks == STACKS_CALLER);
    walker_open(&worker->walker);
}

static void own_name(char name[THREAD_NAME_BYTES]) {
    if (OS_CALL(SYS_prctl, PR_GET_NAME, name) < 0)
        text_copy(name, THREAD_NAME_BYTES, profiler.identity.program);
}

static void hold_while_alive(struct worker *worker) {
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&worker->alive, &robust);
    NEXT(pthread_mutex_lock)(&worker->alive);
}

static void enlist(void *unused __attribute__((unused))) {
    if (!pool.free && pool.count >= pool.next_sweep) sweep();
    struct worker *worker = pool.free ? pool.free : add_worker();
    if (!worker) return;
    pool.free = worker->next_free;
    char name[THREAD_NAME_BYTES] = "";
    own_name(name);
    long tid = OS_CALL(SYS_gettid);
    if (!threads_enter(&profiler.heap, &worker->account, name, tid > 0 ? (uint32_t)tid : 0)) {
        put_free(worker);
        return;
    }
    equip(worker);
    if (!profiler.attached) hold_while_alive(worker);
    worker->tid = (int)tid;
    worker->thread = pthread_self();
    worker->gate = &self.gate;
    __atomic_store_n(&worker->in_use, true, __ATOMIC_SEQ_CST);
    self.worker = worker;
    self.forks = profiler.forks;
    if (have_ending_key) pthread_setspecific(ending_key, worker);
}

struct worker *worker_of_self(void) {
    if (self.forks != profiler.forks) {
        self.worker = NULL;
        self.context.scope = 0;
        self.shared = false;
    }
    if (!self.worker) cold_run(&cold_stack, enlist, NULL);
    return self.worker;
}

struct worker *worker_take_spare(void) {
    lock_take(&spare_lock);
    memos_forget(&spare->memos);
    walker_open(&spare->walker);
    return spare;
}

void worker_release_spare(void) {
    lock_release(&spare_lock);
}

/* A thread shuts its gate with a plain store, so the kernel must supply its half of the fence. */
static bool fence_all_threads(void) {
    return OS_CALL(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0 ||
           (OS_CALL(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
            OS_CALL(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0);
}

/* A futex operation that moves no waiter compares a word, and survives its being unmapped. The low
 * half is enough, since only a shut gate's is a multiple of 4. */
static bool gate_holds(const struct worker *worker, uintptr_t value) {
    return OS_CALL(SYS_futex, worker->gate, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, worker->gate,
                   (uint32_t)value) == 0;
}

static bool is_outside(const struct worker *worker) {
    if (worker == spare) return !spare_lock.state;
    return gate_holds(worker, __atomic_load_n(&worker->generation, __ATOMIC_RELAXED) | 1) ||
           gate_holds(worker, GATE_UNUSED) || is_gone(worker);
}

static bool await_gate(const struct worker *worker, int64_t deadline_us, int64_t *paused_us) {
    enum { LOOKS = 32, PAUSE_NS = 100000 };
    for (;;) {
        for (unsigned look = 0; look < LOOKS; look++)
            if (is_outside(worker)) return true;
        int64_t now_us = profiler_clock_us(CLOCK_MONOTONIC);
        if (!now_us || now_us >= deadline_us) return false;
        os_pause(PAUSE_NS);
        *paused_us += profiler_clock_us(CLOCK_MONOTONIC) - now_us;
    }
}

/* Without the cold stack's lock, which a thread may be waiting for with its gate shut. A thread
 * that gets its worker meanwhile passes a fence before it counts. */
bool workers_await_gates(int64_t deadline_us, int64_t *paused_us) {
    atomic_thread_fence(memory_order_seq_cst);
    size_t count = __atomic_load_n(&pool.count, __ATOMIC_ACQUIRE);
    bool fenced = false;
    for (size_t i = pool.first; i < count; i++) {
        const struct worker *worker = worker_at(i);
        if (worker == self.worker || !__atomic_load_n(&worker->in_use, __ATOMIC_ACQUIRE)) continue;
        fenced = fenced || fence_all_threads();
        if (!fenced || !await_gate(worker, deadline_us, paused_us)) return false;
    }
    return await_gate(spare, deadline_us, paused_us);
}

struct renaming {
    pthread_t thread;
    const char *name;
};

static void rename_worker(void *argument) {
    const struct renaming *renaming = argument;
    if (pthread_equal(renaming->thread, pthread_self())) {
        if (!self.worker || self.forks != profiler.forks) return;
        threads_rename_self(&profiler.heap, &self.worker->account, renaming->name);
        memos_forget(&self.worker->memos);
        return;
    }
    sweep(); /* a dead thread's handle may have been reused */
    for (size_t i = pool.first; i < pool.count; i++)
        if (worker_at(i)->in_use && pthread_equal(worker_at(i)->thread, renaming->thread))
            threads_rename(&profiler.heap, &worker_at(i)->account, renaming->name);
}

void workers_rename(pthread_t thread, const char *name) {
    /* A child that has no ledger yet will read its name when it gets one. */
    if (!LOAD_ACQUIRE(fork_page.generation) || gate_is_shut() || lock_any_held()) return;
    cold_run_own(rename_worker, &(struct renaming){thread, name});
}

static void thread_is_ending(void *unused __attribute__((unused))) {
    if (!LOAD_ACQUIRE(fork_page.generation) || self.forks != profiler.forks || !self.worker) return;
    if (self.worker->timed_thread) endings.ending();
    uintptr_t gate = gate_shut();
    threads_finish(&profiler.heap, &self.worker->account);
    gate_restore(gate);
}

void workers_close(void) {
    for (size_t i = 0; i < pool.count; i++)
        if (worker_at(i)->in_use || worker_at(i) == spare) memos_close(&worker_at(i)->memos);
    if (have_ending_key) pthread_key_delete(ending_key);
}

bool workers_open(void) {
    if (!pool.memory.capacity) {
        pool.memory = REGION(2 * (size_t)THREADS_MAX * sizeof(struct worker));
        /* libc allocates to store a value under any later key. */
        enum { KEYS_WITHOUT_MALLOC = 32 };
        have_ending_key = pthread_key_create(&ending_key, thread_is_ending) == 0 &&
                          ending_key < KEYS_WITHOUT_MALLOC;
    }
    pool.free = NULL;
    spare_lock = (struct lock){0};
    spare = add_worker();
    pool.first = pool.next_sweep = pool.count;
    if (!spare || !threads_enter_spare(&profiler.heap, &spare->account)) return false;
    equip(spare);
    return true;
}
