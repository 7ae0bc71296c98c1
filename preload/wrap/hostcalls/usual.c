/* The way that most hostcalls take. All wrappers jump here, since a copy in each would leave the
 * cache between its calls. */
#include "preload/time/quick.h"
#include "preload/wrap/hostcalls/descriptor_kinds.h"
#include "preload/wrap/hostcalls/tell.h"
#include "preload/wrap/hostcalls/wrapped.h"

/* As moved_by gives it. The kind differs from call to call, so this has no branch. */
ALWAYS_INLINE int64_t usually_moved(enum result_kind kind, long result) {
    long whole = kind == RESULT_INT ? (int)result : result;
    return -(whole == -1) | (result & -(kind == RESULT_BYTES));
}

/* A function has no entry, and so can't be entered quickly, until it has been timed and its next
 * function is known. */
ALWAYS_INLINE bool enter_call(struct entered_call *entered, struct wrapped *wrapped,
                              scope_name on_socket, uintptr_t stack) {
    return scopes_enter_call_quickly(entered, LOAD_ACQUIRE(wrapped->call.entry) | on_socket, stack);
}

ALWAYS_INLINE void leave_call(const struct entered_call *entered, int64_t moved) {
    if (UNLIKELY(!scopes_leave_call_quickly(entered, moved)))
        hostcall_end_slowly(entered->token, moved);
}

FLAT long hostcall_make_usual(long a, long b, long c, long d, struct wrapped *wrapped,
                              scope_name on_socket) {
    struct entered_call entered;
    if (UNLIKELY(!enter_call(&entered, wrapped, on_socket, HOSTCALL_STACK())))
        return hostcall_make_short(a, b, c, d, wrapped, HOSTCALL_STACK());
    long result = LOAD_RELAXED(wrapped->next)(a, b, c, d);
    leave_call(&entered, usually_moved(wrapped->call.result, result));
    if (wrapped->call.role == ROLE_OPEN) descriptor_note_open((int)result);
    if (wrapped->call.role == ROLE_CLOSE) descriptor_note_close(a, (int)result);
    return result;
}

FLAT long hostcall_make_watched(long a, long b, long c, long d, struct wrapped *wrapped,
                                scope_name on_socket) {
    enum role role = wrapped->call.role;
    struct entered_call entered;
    if (UNLIKELY(!tell_before_quickly(role, (int)a) ||
                 !enter_call(&entered, wrapped, on_socket, HOSTCALL_STACK())))
        return hostcall_make_short(a, b, c, d, wrapped, HOSTCALL_STACK());
    long result = LOAD_RELAXED(wrapped->next)(a, b, c, d);
    leave_call(&entered, result);
    tell_after_quickly(role, a, b, c, result, HOSTCALL_STACK());
    return result;
}
