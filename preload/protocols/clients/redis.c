/* hiredis. A reply's form is the program's to choose, so an error reply is no failure here. */
#include "preload/loader/dynamic.h"
#include "preload/protocols/clients/client.h"

#include <string.h>

enum { FAILS_CONTEXT = FAILS_OWN };

/* A variadic row's extra is the index of its format. */
static const struct builtin_hook rows[] = {
#include "preload/protocols/clients/rows/redis.h"
};

/* Whether the trampoline copies all of a format's arguments. Each takes one word, and %b two. */
static bool arguments_are_copied(const char *format) {
    size_t words = 0;
    for (const char *at = format; at && (at = strchr(at, '%')); at++) words += at[1] == 'b' ? 2 : 1;
    return words * sizeof(uintptr_t) <= BUILTIN_ARGUMENT_BYTES;
}

static bool begin(const struct builtin_hook *row, struct hook_call *call) {
    unsigned format = client_extra(row);
    if (!format || arguments_are_copied((const char *)call->arguments[format]))
        return client_begin(CLASS_REDIS, row, call);
    client_count(CLASS_REDIS, row);
    return false;
}

/* A context opens with its error code; since hiredis 1.0, with a pointer before that. */
static bool context_failed(const struct hook_call *call) {
    size_t offset = dynamic_symbol(call->library, "redisConnectWithOptions") ? sizeof(void *) : 0;
    return !call->result || *(const int *)(call->result + offset) != 0;
}

static void end(const struct builtin_hook *row, struct hook_call *call) {
    client_end(row, call, client_sign(row) == FAILS_CONTEXT && context_failed(call), SOURCE_NONE);
}

CLIENT_TABLE(hiredis, "libhiredis[.-]*so*", rows, begin, end);
