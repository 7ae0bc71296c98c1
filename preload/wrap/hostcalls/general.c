/* The way that any hostcall can take. */
#include "preload/loader/dynamic.h"
#include "preload/state/descriptors.h"
#include "preload/time/chores.h"
#include "preload/time/slow.h"
#include "preload/wrap/hostcalls/descriptor_kinds.h"
#include "preload/wrap/hostcalls/peer_calls.h"
#include "preload/wrap/hostcalls/tell.h"
#include "preload/wrap/hostcalls/wrapped.h"

/* The bytes that a call moved, or a negative number if it failed. */
static int64_t moved_by(enum result_kind kind, const long *arguments, long result) {
    if (kind == RESULT_BYTES) return result;
    if (kind == RESULT_LONG) return -(result == -1);
    if (kind == RESULT_CODE) return -((int)result != 0);
    if (kind == RESULT_POINTER) return -!result;
    if (kind == RESULT_ANY) return 0;
    int64_t moved = -((int)result == -1);
    for (int i = 0; kind == RESULT_MESSAGES && i < (int)result; i++)
        moved += ((const struct mmsghdr *)arguments[1])[i].msg_len;
    return moved;
}

/* False if the call has yet to be ended. */
__attribute__((noinline)) static bool end_at_peer(const struct ended_call *call) {
    if (call->role <= ROLE_SENDMSG) return peer_end_transfer(call);
    if (call->role != ROLE_CONNECT) return peer_end_poll(call);
    if (!peer_end_connect(call, descriptor_kind_of(call->at[0]) != DESCRIPTOR_DATAGRAMS))
        return false;
    descriptor_mark(call->at[0], DESCRIPTOR_PEER);
    return true;
}

static bool may_concern_peer(enum role role, long descriptor) {
    if (role && role <= ROLE_SENDMSG)
        return UNLIKELY(descriptor_kind_of(descriptor) == DESCRIPTOR_PEER);
    return role == ROLE_POLL || role == ROLE_SELECT || role == ROLE_CONNECT;
}

static long call_next(libc_function *next, const struct wrapped *wrapped, const long *at,
                      scope_token token) {
    const struct libc_call *row = &wrapped->call;
    if (row->role == ROLE_REPLACE) descriptors_begin_replacing();
    if (row->class == CLASS_WAIT && wrapped->count >= 4 && UNLIKELY(profiler.settings.slow_ns))
        slow_before_wait();
    long result = next(at[0], at[1], at[2], at[3], at[4], at[5], at[6]);
    if (row->role == ROLE_REPLACE) descriptors_end_replacing();
    if ((row->class == CLASS_WAIT || row->class == CLASS_SLEEP) && token) timed_thread_note_wait();
    bool ended = may_concern_peer(row->role, at[0]) &&
                 end_at_peer(&(struct ended_call){
                     token, row->role, {at[0], at[1], at[2], at[3], at[4]}, result});
    if (LIKELY(!ended) && token) hostcall_end(token, moved_by(row->result, at, result));
    if (row->role == ROLE_OPEN)
        descriptor_note_open((int)result);
    else if (row->role == ROLE_CLOSE)
        descriptor_note_close(at[0], (int)result);
    else if (row->role >= ROLE_ACCEPT && row->role != ROLE_CONNECT)
        descriptor_note_call(row->role, (const long[]){at[0], at[1], 0, at[3]}, (int)result);
    return result;
}

RARE static libc_function *find_next(struct wrapped *wrapped) {
    /* glibc 2.33 keeps __xstat for old programs only. */
    libc_function *next =
        dynamic_next(wrapped->next_name) ?: dynamic_next_oldest(wrapped->next_name);
    STORE_RELAXED(wrapped->next, next);
    return next;
}

long hostcall_make(struct wrapped *wrapped, const long *arguments, uintptr_t stack) {
    struct libc_call *call = &wrapped->call;
    bool watched = is_watched(call->role, arguments[0]);
    chores_hold();
    if (watched) tell_before(call->role, call->class, arguments, stack);
    libc_function *next = LOAD_RELAXED(wrapped->next) ?: find_next(wrapped);
    scope_token token = hostcall_begin(call, call->class ? -1 : arguments[0], stack);
    unsigned due = chores_release();
    long result = call_next(next, wrapped, arguments, token);
    if (UNLIKELY(due)) chores_do(due);
    if (watched && is_plain_transfer(call->role, arguments))
        tell_after_quickly(call->role, arguments[0], arguments[1], arguments[2], result, stack);
    else if (watched)
        tell_after(call->role, arguments, result, stack);
    return result;
}

long hostcall_make_short(long a, long b, long c, long d, struct wrapped *wrapped, uintptr_t stack) {
    return hostcall_make(wrapped, (const long[ARGUMENTS_MAX]){a, b, c, d}, stack);
}
