/* libmemcached. */
#include "preload/clients/client.h"

/* With FAILS_CODE_AT, the row's extra is the index of the argument that the code is stored through.
 */
enum { FAILS_CODE = FAILS_OWN, FAILS_CODE_AT };

#define KEYED(function, operation)                  \
    CLIENT_ROW(function, operation, FAILS_CODE, 0), \
        CLIENT_ROW(function##_by_key, operation, FAILS_CODE, 0)

static const struct builtin_hook rows[] = {
    CLIENT_ROW(memcached_get, get, FAILS_CODE_AT, 5),
    CLIENT_ROW(memcached_get_by_key, get, FAILS_CODE_AT, 7),
    CLIENT_ROW(memcached_fetch, fetch, FAILS_CODE_AT, 5),
    CLIENT_ROW(memcached_fetch_result, fetch, FAILS_CODE_AT, 2),
    CLIENT_ROW(memcached_fetch_execute, fetch, FAILS_CODE, 0),
    KEYED(memcached_mget, mget),
    KEYED(memcached_mget_execute, mget),
    KEYED(memcached_set, set),
    KEYED(memcached_add, add),
    KEYED(memcached_replace, replace),
    KEYED(memcached_append, append),
    KEYED(memcached_prepend, prepend),
    KEYED(memcached_cas, cas),
    KEYED(memcached_delete, delete),
    KEYED(memcached_increment, increment),
    KEYED(memcached_increment_with_initial, increment),
    KEYED(memcached_decrement, decrement),
    KEYED(memcached_decrement_with_initial, decrement),
    KEYED(memcached_touch, touch),
    KEYED(memcached_exist, exist),
    CLIENT_ROW(memcached_flush, flush, FAILS_CODE, 0),
    CLIENT_ROW(memcached_flush_buffers, send, FAILS_CODE, 0),
    CLIENT_ROW(memcached_stat, stat, FAILS_CODE_AT, 2),
    CLIENT_ROW(memcached_version, stat, FAILS_CODE, 0),
    CLIENT_ROW(memcached_quit, close, FAILS_NEVER, 0),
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
