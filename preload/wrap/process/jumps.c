/* The calls that take a thread out from under its scopes: longjmp, vfork and clone. */
#include "preload/heap/give_back.h"
#include "preload/loader/dynamic.h"
#include "preload/time/chores.h"
#include "preload/time/timed_thread.h"

#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

static void drop_scopes_jumped_over(const struct __jmp_buf_tag *target) {
    uintptr_t stack = cpu_jump_target(target);
    if (self.hook_work < stack) self.hook_work = 0;
    chores_release(); /* they fall due again */
    if (gate_is_shut() || !timed_thread_of_self()) return;
    struct timed_thread *own = timed_thread_take(stack, false);
    if (!own) return;
    stopwatch_unwind(&own->stopwatch, stack);
    timed_thread_drop_request(own, stack);
    timed_thread_give_back(own);
}

#define DEFINE_JUMP(name)                         \
    EXPORT void name(jmp_buf target, int value) { \
        drop_scopes_jumped_over(target);          \
        NEXT(name)(target, value);                \
        __builtin_unreachable();                  \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
__typeof__(longjmp) __longjmp_chk;
DEFINE_JUMP(longjmp)
DEFINE_JUMP(_longjmp)
DEFINE_JUMP(siglongjmp)
DEFINE_JUMP(__longjmp_chk)
/* NOLINTEND(bugprone-reserved-identifier) */

/* For vfork.S, which jumps to the result. The child will share this thread's
 * stopwatch, so the next call, whoever makes it, must ask which process it is in. */
void *jumps_before_vfork(void) {
    profiler_note_child();
    if (gate_is_open()) gate_restore(GATE_UNUSED);
    return (void *)NEXT(vfork);
}

/* The child of clone will share this thread's TLS. No cheap test tells their calls apart, so timing
 * stops. The heap is still counted, since only one of them can safely use the allocator. */
static void share_thread(void) {
    /* The stopwatch is left busy for ever, so no later call is timed. */
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (own) own->busy = UINTPTR_MAX;
    self.shared = true;
    give_back_stop();
    if (LOAD_ACQUIRE(fork_page.generation))
        profiler_limit(LIMIT_THREAD_SHARED, NULL,
                       "a thread shares its TLS with a child of clone, so its later times and "
                       "mappings are not counted");
}

/* Like libc, this reads every argument that there might be. */
EXPORT int clone(int (*start)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);
    va_end(rest);
    int sharing = flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS);
    if (sharing == (CLONE_VM | CLONE_VFORK)) jumps_before_vfork();
    if (sharing == CLONE_VM) share_thread();
    return NEXT(clone)(start, stack, flags, argument, parent_tid, tls, child_tid);
}
