/* What the tables of database and cache clients share. A row ties a function to the operation that
 * it counts as, and says how it reports failure. No argument is ever copied: all that leaves a call
 * is its operation, its time and whether it failed. The functions are for a table's callbacks. */
#pragma once

#include "preload/hooks/hooks.h"
#include "preload/time/scopes.h"

enum failure_sign {
    FAILS_NEVER,
    FAILS_NULL,
    FAILS_NONZERO,  /* an int */
    FAILS_ZERO,     /* an int */
    FAILS_NEGATIVE, /* an int */
    FAILS_TRUE,     /* a byte */
    FAILS_OWN,      /* this and up: the table's `after` judges */
};

/* `extra` is the table's own, and less than 256. */
#define CLIENT_ROW(function, operation, sign, extra) \
    { #function, OPERATION_##operation | (sign) << 8 | (extra) << 16 }

static inline enum operation client_operation(const struct builtin_hook *row) {
    return (uint8_t)row->detail;
}

static inline unsigned client_sign(const struct builtin_hook *row) {
    return (uint8_t)(row->detail >> 8);
}

static inline unsigned client_extra(const struct builtin_hook *row) {
    return (uint8_t)(row->detail >> 16);
}

#define CLIENT_TABLE(name, library, rows, before, after) \
    HOOK_TABLE(name) = {library, rows, sizeof rows / sizeof *rows, clients_wanted, before, after}

bool clients_wanted(void);

/* What a table's `before` gives. It uses the call's first note. */
bool client_begin(enum hostcall_class class, const struct builtin_hook *row,
                  struct hook_call *call);

/* Counts a call that is not to be followed. */
void client_count(enum hostcall_class class, const struct builtin_hook *row);

/* `failed` is what the table found; the row's sign may add to it. */
void client_end(const struct builtin_hook *row, const struct hook_call *call, bool failed,
                enum connection_source source);

/* Whether the call was broken off, or its result has the row's sign of failure. */
bool client_failed(const struct builtin_hook *row, const struct hook_call *call);

/* Calls one of the library's own accessors, such as PQstatus; -1 if it has none of that name. */
int client_ask(const struct hook_call *call, const char *function, uintptr_t object);
