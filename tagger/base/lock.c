#include "tagger/base/lock.h"

#include "tagger/base/atomic.h"
#include "tagger/base/os.h"
#include "tagger/cpu/cpu.h"

#include <linux/futex.h>
#include <signal.h>

/* The bits above these have the era of the holder. */
enum { FREE, HELD, CONTENDED, ERA_SHIFT = 2 };

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static _Thread_local struct {
    volatile unsigned count;
    bool blocked;
    uint64_t mask_before;
} held;

void lock_take_in(struct lock *lock, uint32_t era) {
    if (!held.count) {
        /* A blocked fault would kill the process where its handler might have coped. */
        static const uint64_t all_but_faults =
            ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGTRAP));
        held.blocked = OS_CALL(SYS_rt_sigprocmask, SIG_BLOCK, &all_but_faults, &held.mask_before,
                               sizeof all_but_faults) == 0;
    }
    held.count++;
    uint32_t seen = FREE, mark = era << ERA_SHIFT;
    if (atomic_compare_exchange_strong(&lock->state, &seen, mark | HELD)) return;
    while (seen = atomic_exchange(&lock->state, mark | CONTENDED),
           seen == (mark | HELD) || seen == (mark | CONTENDED))
        OS_CALL(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, mark | CONTENDED);
}

void lock_take(struct lock *lock) {
    lock_take_in(lock, 0);
}

void lock_release(struct lock *lock) {
    if (atomic_exchange(&lock->state, FREE) & CONTENDED)
        OS_CALL(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
    /* Not through OS_CALL: were the process confined meanwhile, its signals would stay blocked. */
    if (--held.count == 0 && held.blocked)
        cpu_system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&held.mask_before, 0,
                        sizeof held.mask_before, 0, 0);
}

bool lock_any_held(void) {
    return held.count != 0;
}
