/* The C clients of MySQL and MariaDB, and where each request's connections came from. */
#include "preload/protocols/clients/client.h"
#include "tagger/protocols/owners.h"

/* How a function bears on a connection. */
enum use {
    UNUSED,
    OPENS,
    USES,
    USES_BY_STATEMENT,
    MAKES_STATEMENT,
    CLOSES_STATEMENT,
    /* MariaDB's calls that don't block take a place for their result first. */
    SECOND_ARGUMENT = 0x80,
};

/* NULL is also what a statement with no rows gives. */
enum { FAILS_NULL_WITH_ERROR = FAILS_OWN, FAILS_ONE };

static const struct builtin_hook rows[] = {
#include "preload/protocols/clients/rows/mysql.h"
};

/* The layout of a statement differs between the libraries, so it is not read. */
static struct owners owners;

static uintptr_t subject_of(const struct builtin_hook *row, const struct hook_call *call) {
    return call->arguments[client_extra(row) & SECOND_ARGUMENT ? 1 : 0];
}

static enum use use_of(const struct builtin_hook *row) {
    return client_extra(row) & ~(unsigned)SECOND_ARGUMENT;
}

static bool begin(const struct builtin_hook *row, struct hook_call *call) {
    /* Forget the statement first: once it is closed, another thread may be given its address. */
    if (use_of(row) == CLOSES_STATEMENT) owners_forget(&owners, subject_of(row, call));
    return use_of(row) == MAKES_STATEMENT || client_begin(CLASS_MYSQL, row, call);
}

static bool has_failed(const struct builtin_hook *row, const struct hook_call *call) {
    if (client_failed(row, call)) return true;
    if (client_sign(row) == FAILS_ONE) return (int)call->result == 1;
    return client_sign(row) == FAILS_NULL_WITH_ERROR && !call->result &&
           client_ask(call, "mysql_errno", call->arguments[0]) > 0;
}

static void end(const struct builtin_hook *row, struct hook_call *call) {
    uintptr_t subject = subject_of(row, call);
    enum use use = use_of(row);
    if (use == MAKES_STATEMENT) {
        owners_set(&owners, call->result, subject);
        return;
    }
    bool failed = has_failed(row, call);
    uintptr_t connection = use == USES_BY_STATEMENT                   ? owners_get(&owners, subject)
                           : use == USES || (use == OPENS && !failed) ? subject
                                                                      : 0;
    client_end(row, call, failed, requests_use_connection(connection, use == OPENS));
}

CLIENT_TABLE(mariadb, "libmariadb.so*", rows, begin, end);
CLIENT_TABLE(older_mariadb, "libmariadbclient.so*", rows, begin, end);
CLIENT_TABLE(mysql, "libmysqlclient*.so*", rows, begin, end);
CLIENT_TABLE(percona, "libperconaserverclient*.so*", rows, begin, end);
/* As Python's wheels name the copies that they carry. */
CLIENT_TABLE(bundled_mariadb, "libmariadb-*.so*", rows, begin, end);
