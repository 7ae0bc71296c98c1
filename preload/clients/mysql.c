/* The C clients of MySQL and MariaDB, and where each request's connections came from. */
#include "preload/clients/client.h"
#include "tagger/clients/owners.h"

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
    CLIENT_ROW(mysql_real_connect, connect, FAILS_NULL, OPENS),
    CLIENT_ROW(mysql_real_connect_dns_srv, connect, FAILS_NULL, OPENS),
    CLIENT_ROW(mariadb_reconnect, connect, FAILS_TRUE, OPENS),
    CLIENT_ROW(mysql_query, query, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_real_query, query, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_send_query, query, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_select_db, query, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_set_character_set, query, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_autocommit, query, FAILS_TRUE, USES),
    CLIENT_ROW(mysql_commit, query, FAILS_TRUE, USES),
    CLIENT_ROW(mysql_rollback, query, FAILS_TRUE, USES),
    CLIENT_ROW(mysql_ping, ping, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_stmt_init, prepare, FAILS_NULL, MAKES_STATEMENT),
    CLIENT_ROW(mysql_stmt_prepare, prepare, FAILS_NONZERO, USES_BY_STATEMENT),
    CLIENT_ROW(mysql_stmt_execute, execute, FAILS_NONZERO, USES_BY_STATEMENT),
    CLIENT_ROW(mariadb_stmt_execute_direct, execute, FAILS_NONZERO, USES_BY_STATEMENT),
    CLIENT_ROW(mysql_stmt_send_long_data, send, FAILS_TRUE, UNUSED),
    CLIENT_ROW(mysql_read_query_result, fetch, FAILS_TRUE, UNUSED),
    CLIENT_ROW(mysql_store_result, fetch, FAILS_NULL_WITH_ERROR, UNUSED),
    CLIENT_ROW(mysql_use_result, fetch, FAILS_NULL_WITH_ERROR, UNUSED),
    CLIENT_ROW(mysql_next_result, fetch, FAILS_ONE, UNUSED),
    CLIENT_ROW(mysql_fetch_row, fetch, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_stmt_store_result, fetch, FAILS_NONZERO, UNUSED),
    CLIENT_ROW(mysql_stmt_next_result, fetch, FAILS_ONE, UNUSED),
    CLIENT_ROW(mysql_stmt_fetch, fetch, FAILS_ONE, UNUSED),
    CLIENT_ROW(mysql_reset_connection, reset, FAILS_NONZERO, USES),
    CLIENT_ROW(mysql_change_user, reset, FAILS_TRUE, USES),
    CLIENT_ROW(mysql_stmt_reset, reset, FAILS_TRUE, USES_BY_STATEMENT),
    CLIENT_ROW(mysql_stmt_close, close, FAILS_TRUE, CLOSES_STATEMENT),
    CLIENT_ROW(mysql_close, close, FAILS_NEVER, UNUSED),

    CLIENT_ROW(mysql_real_connect_start, connect, FAILS_NEVER, OPENS | SECOND_ARGUMENT),
    CLIENT_ROW(mysql_real_query_start, query, FAILS_NEVER, USES | SECOND_ARGUMENT),
    CLIENT_ROW(mysql_stmt_prepare_start, prepare, FAILS_NEVER, USES_BY_STATEMENT | SECOND_ARGUMENT),
    CLIENT_ROW(mysql_stmt_execute_start, execute, FAILS_NEVER, USES_BY_STATEMENT | SECOND_ARGUMENT),
    CLIENT_ROW(mysql_store_result_start, fetch, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_fetch_row_start, fetch, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_stmt_fetch_start, fetch, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_stmt_close_start, close, FAILS_NEVER, CLOSES_STATEMENT | SECOND_ARGUMENT),
    CLIENT_ROW(mysql_close_start, close, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_real_connect_cont, poll, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_real_query_cont, poll, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_stmt_prepare_cont, poll, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_stmt_execute_cont, poll, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_store_result_cont, poll, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_fetch_row_cont, poll, FAILS_NEVER, UNUSED),
    CLIENT_ROW(mysql_stmt_fetch_cont, poll, FAILS_NEVER, UNUSED),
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
    /* Before the call, after which another thread may be given the address. */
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
