#include "preload/state/cold.h"

#include "preload/cpu/cpu.h"
#include "preload/state/gate.h"
#include "tagger/base/lock.h"

struct cold_stack {
    _Alignas(16) char bytes[512 << 10]; /* the demangler is the greediest user */
    struct lock lock;
};

struct cold_stack cold_stack;
struct cold_stack snapshot_stack;

void cold_run(struct cold_stack *stack, void (*work)(void *), void *argument) {
    int saved_errno = errno;
    lock_take(&stack->lock);
    cpu_call_on_stack(argument, work, stack->bytes + sizeof stack->bytes);
    lock_release(&stack->lock);
    errno = saved_errno;
}

void cold_run_own(void (*work)(void *), void *argument) {
    uintptr_t gate = gate_shut();
    cold_run(&cold_stack, work, argument);
    gate_restore(gate);
}

struct extent_record cold_extent(const struct cold_stack *stack) {
    return (struct extent_record){(uintptr_t)stack->bytes,
                                  (uintptr_t)stack->bytes + sizeof stack->bytes};
}

void cold_after_fork(void) {
    cold_stack.lock = snapshot_stack.lock = (struct lock){0};
}
