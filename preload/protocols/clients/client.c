#include "preload/protocols/clients/client.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"

bool clients_wanted(void) {
    return profiler.settings.hostcalls;
}

bool client_begin(enum hostcall_class class, const struct builtin_hook *row,
                  struct hook_call *call) {
    call->notes[0] = scopes_enter(scopes_operation(class, client_operation(row)), (uintptr_t)call);
    return call->notes[0] != 0;
}

void client_count(enum hostcall_class class, const struct builtin_hook *row) {
    scopes_count(scopes_operation(class, client_operation(row)), 0, NULL);
}

bool client_failed(const struct builtin_hook *row, const struct hook_call *call) {
    if (call->unwound) return true;
    switch (client_sign(row)) {
    case FAILS_NULL:
        return !call->result;
    case FAILS_NONZERO:
        return (int)call->result != 0;
    case FAILS_ZERO:
        return (int)call->result == 0;
    case FAILS_NEGATIVE:
        return (int)call->result < 0;
    case FAILS_TRUE:
        return (uint8_t)call->result != 0;
    default:
        return false;
    }
}

void client_end(const struct builtin_hook *row, const struct hook_call *call, bool failed,
                enum connection_source source) {
    scopes_leave(call->notes[0],
                 &(struct outcome){.failed = failed || client_failed(row, call), .source = source});
}

int client_ask(const struct hook_call *call, const char *function, uintptr_t object) {
    int (*accessor)(uintptr_t) = (int (*)(uintptr_t))dynamic_address(call->library, function);
    return accessor ? accessor(object) : -1;
}
