#include "tagger/time/recast.h"

struct lifted_call stopwatch_lift_call(struct stopwatch *stopwatch) {
    const struct open_scope *scope = stopwatch->top--;
    scope_name on_socket = scope->route.class == CLASS_SOCKET ? SCOPE_ON_SOCKET : 0;
    return (struct lifted_call){scope->route.entry | on_socket,
                                scope->address,
                                scope->start_ns,
                                scope->start_cpu_ns,
                                scope->start_cost,
                                scope->children_ns};
}

bool stopwatch_reopen_call(struct stopwatch *stopwatch, const struct lifted_call *call,
                           scope_name name) {
    struct open_scope *scope =
        name ? stopwatch_open_scope(stopwatch, name, (struct scope_place){call->address, true})
             : NULL;
    if (!scope) return false;
    scope->start_ns = call->start_ns;
    scope->start_cpu_ns = call->start_cpu_ns;
    scope->start_cost = call->start_cost;
    scope->children_cost = 0;
    scope->children_ns = name == call->name ? call->children_ns : 0;
    return true;
}
