#include "preload/wrap/hostcalls/hostcalls.h"

#include "preload/time/quick.h"
#include "preload/wrap/hostcalls/descriptor_kinds.h"

__attribute__((noinline)) static scope_token begin_slowly(struct libc_call *call, long descriptor,
                                                          uintptr_t stack) {
    struct timed_thread *own =
        timed_thread_take(stack, call->role == ROLE_SERVE || call->role == ROLE_SERVE_MS ||
                                     call->role == ROLE_ACCEPT);
    if (!own) return 0;
    scope_name on_socket = descriptor_is_socket(descriptor) ? SCOPE_ON_SOCKET : 0;
    entry_id entry = LOAD_ACQUIRE(call->entry)
                         ?: scopes_entry(ENTRY_HOSTCALL, call->name, call->class ?: CLASS_FILE);
    STORE_RELEASE(call->entry, entry);
    if (own->stopwatch.top->floor <= stack) timed_thread_drop_dead(own, stack);
    scope_token token =
        entry ? timed_thread_enter(own, entry | on_socket, (struct scope_place){stack, true}) : 0;
    timed_thread_give_back(own);
    return token;
}

scope_token hostcall_begin(struct libc_call *call, long descriptor, uintptr_t stack) {
    if (UNLIKELY(!timed_process.hostcalls)) return 0;
    enum descriptor_kind kind = descriptor_kind_of(descriptor);
    scope_name name = LOAD_ACQUIRE(call->entry) | descriptor_scope_flag(kind);
    struct entered_call entered;
    if (LIKELY(kind) && LIKELY(scopes_enter_call_quickly(&entered, name, stack)))
        return entered.token;
    return begin_slowly(call, descriptor, stack);
}

void hostcall_end_slowly(scope_token token, int64_t moved) {
    scopes_leave(token,
                 &(struct outcome){.bytes = moved > 0 ? (uint64_t)moved : 0, .failed = moved < 0});
}

void hostcall_end(scope_token token, int64_t moved) {
    if (UNLIKELY(!scopes_leave_quickly(token, true, moved))) hostcall_end_slowly(token, moved);
}
