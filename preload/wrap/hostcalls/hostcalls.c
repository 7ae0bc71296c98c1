#include "preload/wrap/hostcalls/hostcalls.h"

#include "preload/loader/dynamic.h"
#include "preload/loader/libc.h"
#include "preload/state/descriptors.h"
#include "preload/time/chores.h"
#include "preload/time/quick.h"
#include "preload/time/slow.h"
#include "preload/wrap/hostcalls/descriptor_kinds.h"
#include "preload/wrap/hostcalls/peer_calls.h"
#include "preload/wrap/hostcalls/tell.h"
#include "preload/wrap/hostcalls/types.h"

enum { ARGUMENTS = 7 };

typedef long libc_function(long, ...);

struct arguments {
    long at[ARGUMENTS];
    unsigned count;
};

/* The bytes that a call moved, or a negative number if it failed. */
ALWAYS_INLINE int64_t moved_by(enum result_kind kind, const long *arguments, long result) {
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

/* The wrappers share this and end_call, since a copy in each would leave the cache between its
 * calls. */
__attribute__((noinline, hot)) static bool enter_call(struct entered_call *entered, scope_name name,
                                                      uintptr_t stack) {
    return scopes_enter_call_quickly(entered, name, stack);
}

/* False, with nothing done, where begin_slowly is needed. */
ALWAYS_INLINE bool begin_quickly(struct entered_call *entered, struct libc_call *call,
                                 long descriptor, uintptr_t stack) {
    enum descriptor_kind kind = descriptor_kind_of(descriptor);
    scope_name name = LOAD_ACQUIRE(call->entry) | (kind >= DESCRIPTOR_SOCKET ? SCOPE_ON_SOCKET : 0);
    return LIKELY(kind) && LIKELY(enter_call(entered, name, stack));
}

ALWAYS_INLINE void begin_call(struct entered_call *entered, struct libc_call *call, long descriptor,
                              uintptr_t stack) {
    if (LIKELY(timed_process.hostcalls) && LIKELY(begin_quickly(entered, call, descriptor, stack)))
        return;
    *entered = (struct entered_call){
        .token = timed_process.hostcalls ? begin_slowly(call, descriptor, stack) : 0};
}

scope_token hostcall_begin(struct libc_call *call, long descriptor, uintptr_t stack) {
    struct entered_call entered;
    begin_call(&entered, call, descriptor, stack);
    return entered.token;
}

__attribute__((noinline)) static void end_slowly(scope_token token, int64_t moved) {
    scopes_leave(token,
                 &(struct outcome){.bytes = moved > 0 ? (uint64_t)moved : 0, .failed = moved < 0});
}

__attribute__((noinline)) void hostcall_end(scope_token token, int64_t moved) {
    if (UNLIKELY(!scopes_leave_quickly(token, true, moved))) end_slowly(token, moved);
}

__attribute__((noinline, hot)) static void end_call(const struct entered_call *entered,
                                                    int64_t moved) {
    if (UNLIKELY(!scopes_leave_call_quickly(entered, moved)) && entered->token)
        hostcall_end(entered->token, moved);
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

ALWAYS_INLINE bool may_concern_peer(enum role role, long descriptor) {
    if (role && role <= ROLE_SENDMSG)
        return UNLIKELY(descriptor_kind_of(descriptor) == DESCRIPTOR_PEER);
    return role == ROLE_POLL || role == ROLE_SELECT || role == ROLE_CONNECT;
}

struct wrapped {
    struct libc_call call;
    libc_function *_Atomic next;
    char next_name[24];
};

/* In a wrapper the count is a constant, and only one of these calls remains. */
ALWAYS_INLINE long call_with(libc_function *next, const long *at, unsigned count) {
    if (count == 1) return next(at[0]);
    if (count == 2) return next(at[0], at[1]);
    if (count == 3) return next(at[0], at[1], at[2]);
    if (count == 4) return next(at[0], at[1], at[2], at[3]);
    if (count == 5) return next(at[0], at[1], at[2], at[3], at[4]);
    if (count == 6) return next(at[0], at[1], at[2], at[3], at[4], at[5]);
    return next(at[0], at[1], at[2], at[3], at[4], at[5], at[6]);
}

ALWAYS_INLINE long call_next(libc_function *next, const struct libc_call *row,
                             const struct arguments *given, const struct entered_call *entered) {
    const long *at = given->at;
    if (row->role == ROLE_REPLACE) descriptors_begin_replacing();
    if (row->class == CLASS_WAIT && given->count >= 4 && UNLIKELY(profiler.settings.slow_ns))
        slow_before_wait();
    long result = call_with(next, at, given->count);
    if (row->role == ROLE_REPLACE) descriptors_end_replacing();
    if ((row->class == CLASS_WAIT || row->class == CLASS_SLEEP) && entered->token)
        timed_thread_note_wait();
    bool ended = may_concern_peer(row->role, at[0]) &&
                 end_at_peer(&(struct ended_call){
                     entered->token, row->role, {at[0], at[1], at[2], at[3], at[4]}, result});
    if (LIKELY(!ended)) end_call(entered, moved_by(row->result, at, result));
    if (row->role == ROLE_OPEN)
        descriptor_note_open((int)result);
    else if (row->role == ROLE_CLOSE)
        descriptor_note_close(at[0], (int)result);
    else if (row->role >= ROLE_ACCEPT && row->role != ROLE_CONNECT)
        descriptor_note_call(row->role, (const long[]){at[0], at[1], 0, at[3]}, (int)result);
    return result;
}

__attribute__((noinline, cold)) static libc_function *find_next(struct wrapped *wrapped) {
    /* glibc 2.33 keeps __xstat for old programs only. */
    libc_function *next =
        dynamic_next(wrapped->next_name) ?: dynamic_next_oldest(wrapped->next_name);
    STORE_RELAXED(wrapped->next, next);
    return next;
}

/* For a caller that holds the chores. */
ALWAYS_INLINE long begin_and_call(struct wrapped *wrapped, const struct libc_call *row,
                                  const struct arguments *given, uintptr_t stack) {
    libc_function *next = LOAD_RELAXED(wrapped->next) ?: find_next(wrapped);
    struct entered_call entered;
    begin_call(&entered, &wrapped->call, row->class ? -1 : given->at[0], stack);
    unsigned due = chores_release();
    long result = call_next(next, row, given, &entered);
    if (UNLIKELY(due)) chores_do(due);
    return result;
}

/* A call that is the first of its kind, is not timed or can't begin quickly. */
__attribute__((noinline)) static long call_slowly(struct wrapped *wrapped,
                                                  const struct arguments *given, uintptr_t stack) {
    chores_hold();
    return begin_and_call(wrapped, &wrapped->call, given, stack);
}

/* One body serves every wrapper, since integers and pointers all travel alike. `row` is a constant
 * copy of the call, so that each wrapper keeps only its own tests. A call has no entry, and so no
 * quick way, until it has been timed and its next function is known. */
ALWAYS_INLINE long call_through(struct wrapped *wrapped, struct libc_call row,
                                struct arguments given, uintptr_t stack) {
    struct entered_call entered;
    if (LIKELY(begin_quickly(&entered, &wrapped->call, row.class ? -1 : given.at[0], stack)))
        return call_next(LOAD_RELAXED(wrapped->next), &row, &given, &entered);
    const long *at = given.at;
    return call_slowly(wrapped,
                       &(struct arguments){{at[0], at[1], at[2], at[3], at[4], at[5],
                                            given.count == ARGUMENTS ? at[6] : 0},
                                           given.count},
                       stack);
}

ALWAYS_INLINE long call_watched(struct wrapped *wrapped, struct libc_call row,
                                struct arguments given, uintptr_t stack) {
    chores_hold();
    tell_before(row.role, given.at, stack);
    if (row.class == CLASS_WAIT || row.role <= ROLE_RECVMSG) tell_pause(row.role, stack);
    long result = begin_and_call(wrapped, &row, &given, stack);
    tell_after(row.role, given.at, result, stack);
    return result;
}

#define CALL(way, symbol, count, class, result, role)                                         \
    way(&wrapped_##symbol, (struct libc_call)LIBC_CALL("", class, result, role),              \
        (struct arguments){{a, (count) > 1 ? b : 0, (count) > 2 ? c : 0, (count) > 3 ? d : 0, \
                            (count) > 4 ? e : 0, (count) > 5 ? f : 0, (count) > 6 ? g : 0},   \
                           count},                                                            \
        (uintptr_t)__builtin_dwarf_cfa() - 1)

/* A watched call has a function of its own, so that the wrapper's frame stays small. */
#define DEFINE_WRAPPER(symbol, name, count, class, result, role)                                   \
    _Static_assert((count) <= ARGUMENTS, #symbol " has too many arguments");                       \
    static struct wrapped wrapped_##symbol = {.call = LIBC_CALL(#name, class, result, role),       \
                                              .next_name = #symbol};                               \
    __attribute__((noinline)) static long watched_##symbol(long a, long b, long c, long d, long e, \
                                                           long f, long g) {                       \
        return CALL(call_watched, symbol, count, class, result, role);                             \
    }                                                                                              \
    EXPORT long wrap_##symbol(long, long, long, long, long, long, long) __asm__(#symbol);          \
    long wrap_##symbol(long a, long b, long c, long d, long e, long f, long g) {                   \
        if (is_watched(ROLE_##role, a))                                                            \
            return watched_##symbol(a, b, c, d, e, f, (count) > 6 ? g : 0);                        \
        return CALL(call_through, symbol, count, class, result, role);                             \
    }

/* The calls that servers make for each request lie together, on a few pages. */
#define COMMON(symbol)                                                                           \
    __attribute__((hot)) static long watched_##symbol(long, long, long, long, long, long, long); \
    __attribute__((hot)) long wrap_##symbol(long, long, long, long, long, long,                  \
                                            long) __asm__(#symbol);
COMMON(read)
COMMON(recv)
COMMON(write)
COMMON(writev)
COMMON(send)
COMMON(sendfile64)
COMMON(open64)
COMMON(fstat64)
COMMON(close)

/* fortified.c checks these. */
#define FORTIFIED(symbol, name, type, parameters, class, result, role) \
    DEFINE_WRAPPER(symbol, name, ARGUMENT_COUNT parameters, class, result, role)

#define HOSTCALL(symbol, name, type, parameters, class, result, role) \
    ASSERT_PROTOTYPE(symbol, type, parameters, result)                \
    FORTIFIED(symbol, name, type, parameters, class, result, role)
/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
#include "preload/wrap/hostcalls/table.h"
/* NOLINTEND(bugprone-reserved-identifier) */
