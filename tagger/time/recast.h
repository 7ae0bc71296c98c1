/* Counting a hostcall that is over as what it turned out to be: under another entry, or inside a
 * client's operation. The call is lifted off the stack of scopes, and opened again. No malloc. */
#pragma once

#include "tagger/time/scope.h"

struct lifted_call {
    scope_name name;
    uintptr_t address;
    uint64_t start_ns, start_cpu_ns, start_cost, children_ns;
};

/* Takes the innermost scope, which is a hostcall, off the stack uncounted. */
struct lifted_call stopwatch_lift_call(struct stopwatch *stopwatch);

/* Opens a hostcall that began when that one did. False without room. */
bool stopwatch_reopen_call(struct stopwatch *stopwatch, const struct lifted_call *call,
                           scope_name name);
