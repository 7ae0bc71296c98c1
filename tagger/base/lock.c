#include "tagger/base/lock.h"

#include "tagger/base/atomic.h"
#include "tagger/base/os.h"
#include "tagger/cpu/cpu.h"

#include <linux/futex.h>
#include <signal.h>

enum { FREE, HELD, CONTENDED };

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static _Thread_local struct {
    volatile unsigned count;
    bool blocked;
    uint64_t mask_before;
} held;

void lock_take(struct lock *lock) {
    if (!held.count) {
        /* A blocked fault would kill the process where its handler might have coped. */
        static const uint64_t all_but_faults =
            ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGTRAP));
        held.blocked = OS_CALL(SYS_rt_sigprocmask, SIG_BLOCK, &all_but_faults, &held.mask_before,
                               sizeof all_but_faults) == 0;
    }
    held.count++;
    uint32_t expected = FREE;
    if (atomic_compare_exchange_strong(&lock->state, &expected, HELD)) return;
    while (atomic_exchange(&lock->state, CONTENDED) != FREE)
        OS_CALL(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void lock_release(struct lock *lock) {
    if (atomic_exchange(&lock->state, FREE) == CONTENDED)
        OS_CALL(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
    /* Not through OS_CALL: were the process confined meanwhile, its signals would stay blocked. */
    if (--held.count == 0 && held.blocked)
        cpu_system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&held.mask_before, 0,
                        sizeof held.mask_before, 0, 0);
}

bool lock_any_held(void) {
    return held.count != 0;
}
