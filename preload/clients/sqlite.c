/* SQLite, as a shared library. */
#include "preload/clients/client.h"

enum { FAILS_CODE = FAILS_OWN };

static const struct builtin_hook rows[] = {
    CLIENT_ROW(sqlite3_open, open, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_open16, open, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_open_v2, open, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_prepare, prepare, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_prepare_v2, prepare, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_prepare_v3, prepare, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_prepare16, prepare, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_prepare16_v2, prepare, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_prepare16_v3, prepare, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_step, step, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_exec, exec, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_get_table, exec, FAILS_CODE, 0),
    /* These two repeat the error of the step before them. */
    CLIENT_ROW(sqlite3_reset, reset, FAILS_NEVER, 0),
    CLIENT_ROW(sqlite3_finalize, finalize, FAILS_NEVER, 0),
    CLIENT_ROW(sqlite3_blob_read, blob, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_blob_write, blob, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_backup_step, backup, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_wal_checkpoint, checkpoint, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_wal_checkpoint_v2, checkpoint, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_close, close, FAILS_CODE, 0),
    CLIENT_ROW(sqlite3_close_v2, close, FAILS_CODE, 0),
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
