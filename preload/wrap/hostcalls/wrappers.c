/* A wrapper for each line of table.h. It only chooses a way, and jumps there. */
#include "preload/loader/libc.h"
#include "preload/wrap/hostcalls/descriptor_kinds.h"
#include "preload/wrap/hostcalls/tell.h"
#include "preload/wrap/hostcalls/types.h"
#include "preload/wrap/hostcalls/wrapped.h"

/* `row` is a constant copy of the call, so that each wrapper keeps only its own tests. */
ALWAYS_INLINE long choose_way(long a, long b, long c, long d, struct wrapped *wrapped,
                              struct libc_call row) {
    bool transfers = row.role && row.role <= ROLE_SENDMSG;
    enum descriptor_kind kind = descriptor_kind_of(!row.class || transfers ? a : -1);
    if (UNLIKELY((!row.class && !kind) || (transfers && kind == DESCRIPTOR_PEER)))
        return hostcall_make_short(a, b, c, d, wrapped, HOSTCALL_STACK());
    scope_name on_socket = row.class ? 0 : descriptor_scope_flag(kind);
    if (!is_watched(row.role, a)) return hostcall_make_usual(a, b, c, d, wrapped, on_socket);
    if (!is_plain_transfer(row.role, (const long[]){a, b, c, d}))
        return hostcall_make_short(a, b, c, d, wrapped, HOSTCALL_STACK());
    return hostcall_make_watched(a, b, c, d, wrapped, on_socket);
}

#define GIVEN(count) a, (count) > 1 ? b : 0, (count) > 2 ? c : 0, (count) > 3 ? d : 0

#define DEFINE_WRAPPER(symbol, name, arguments, class, result, role)                               \
    _Static_assert((arguments) <= ARGUMENTS_MAX, #symbol " has too many arguments");               \
    static struct wrapped wrapped_##symbol = {.next_name = #symbol,                                \
                                              .count = (arguments),                                \
                                              .call = LIBC_CALL(#name, class, result, role)};      \
    EXPORT long wrap_##symbol(long, long, long, long, long, long, long) __asm__(#symbol);          \
    long wrap_##symbol(long a, long b, long c, long d, long e, long f, long g) {                   \
        const struct libc_call row = LIBC_CALL("", class, result, role);                           \
        if (is_usual(row, arguments)) return choose_way(GIVEN(arguments), &wrapped_##symbol, row); \
        if ((arguments) <= USUAL_ARGUMENTS)                                                        \
            return hostcall_make_short(GIVEN(arguments), &wrapped_##symbol, HOSTCALL_STACK());     \
        return hostcall_make(                                                                      \
            &wrapped_##symbol,                                                                     \
            (const long[]){a, b, c, d, e, (arguments) > 5 ? f : 0, (arguments) > 6 ? g : 0},       \
            HOSTCALL_STACK());                                                                     \
    }

/* fortified.c checks these. */
#define FORTIFIED(symbol, name, type, parameters, class, result, role) \
    DEFINE_WRAPPER(symbol, name, ARGUMENT_COUNT parameters, class, result, role)

#define HOSTCALL(symbol, name, type, parameters, class, result, role) \
    ASSERT_PROTOTYPE(symbol, type, parameters, result)                \
    FORTIFIED(symbol, name, type, parameters, class, result, role)
/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
#include "preload/wrap/hostcalls/table.h"
/* NOLINTEND(bugprone-reserved-identifier) */
