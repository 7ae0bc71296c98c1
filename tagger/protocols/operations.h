/* What database and cache clients do, whether a library's function or the wire shows it. */
#pragma once

/* clang-format off */
#define CLIENT_OPERATIONS(OP)                                                              \
    OP(add) OP(append) OP(backup) OP(blob) OP(cas) OP(checkpoint) OP(close) OP(command)    \
    OP(connect) OP(copy) OP(decrement) OP(delete) OP(exec) OP(execute) OP(exist) OP(fetch) \
    OP(finalize) OP(flush) OP(get) OP(increment) OP(mget) OP(open) OP(ping) OP(poll)       \
    OP(prepare) OP(prepend) OP(query) OP(replace) OP(reset) OP(send) OP(set) OP(stat)      \
    OP(step) OP(touch)
/* clang-format on */

#define OPERATION_ID(name) OPERATION_##name,
enum operation { CLIENT_OPERATIONS(OPERATION_ID) OPERATION_COUNT };

extern const char operation_names[OPERATION_COUNT][12];
