/* SQLite, as a shared library. */
#include "preload/protocols/clients/client.h"

enum { FAILS_CODE = FAILS_OWN };

static const struct builtin_hook rows[] = {
#include "preload/protocols/clients/rows/sqlite.h"
};

static bool begin(const struct builtin_hook *row, struct hook_call *call) {
    return client_begin(CLASS_SQLITE, row, call);
}

static void end(const struct builtin_hook *row, struct hook_call *call) {
    enum { OK, ROW = 100, DONE };
    uint8_t code = (uint8_t)call->result; /* without its extension */
    client_end(row, call,
               client_sign(row) == FAILS_CODE && code != OK && code != ROW && code != DONE,
               SOURCE_NONE);
}

CLIENT_TABLE(sqlite, "libsqlite3[.-]*so*", rows, begin, end);
