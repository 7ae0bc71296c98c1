/* The rows of ../memcached.c. A test holds each to the header of libmemcached. */
/* clang-format off */
#define KEYED(function, operation)                  \
    CLIENT_ROW(function, operation, FAILS_CODE, 0), \
        CLIENT_ROW(function##_by_key, operation, FAILS_CODE, 0)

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
