/* libmemcached. */
#include "preload/protocols/clients/client.h"

/* With FAILS_CODE_AT, the row's extra is the index of the argument that the code is stored through.
 */
enum { FAILS_CODE = FAILS_OWN, FAILS_CODE_AT };

static const struct builtin_hook rows[] = {
#include "preload/protocols/clients/rows/memcached.h"
};

/* A miss or a refused store is an answer. These are values of memcached_return_t. */
static bool is_failure(unsigned code) {
    enum { SUCCESS, DATA_EXISTS = 12, NOTFOUND = 16, END = 21, ITEM = 25, BUFFERED = 32 };
    return code != SUCCESS && code != BUFFERED && (code < DATA_EXISTS || code > NOTFOUND) &&
           (code < END || code > ITEM);
}

static bool has_failed(const struct builtin_hook *row, const struct hook_call *call) {
    enum { IN_REGISTERS = sizeof call->arguments / sizeof *call->arguments };
    if (client_sign(row) != FAILS_CODE_AT)
        return client_sign(row) == FAILS_CODE && is_failure((unsigned)call->result);
    unsigned index = client_extra(row);
    const unsigned *code =
        (const unsigned *)(index < IN_REGISTERS ? call->arguments[index]
                                                : call->stack[1 + index - IN_REGISTERS]);
    return !call->unwound && !call->result && code && is_failure(*code);
}

static bool begin(const struct builtin_hook *row, struct hook_call *call) {
    return client_begin(CLASS_MEMCACHED, row, call);
}

static void end(const struct builtin_hook *row, struct hook_call *call) {
    client_end(row, call, has_failed(row, call), SOURCE_NONE);
}

CLIENT_TABLE(memcached, "libmemcached[.-]*so*", rows, begin, end);
