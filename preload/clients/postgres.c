/* libpq. */
#include "preload/clients/client.h"

/* For FAILS_LAST_RESULT, NULL only says that there are no more. */
enum { FAILS_CONNECTION = FAILS_OWN, FAILS_RESULT, FAILS_LAST_RESULT, FAILS_COPY };

static const struct builtin_hook rows[] = {
    CLIENT_ROW(PQconnectdb, connect, FAILS_CONNECTION, 0),
    CLIENT_ROW(PQconnectdbParams, connect, FAILS_CONNECTION, 0),
    CLIENT_ROW(PQsetdbLogin, connect, FAILS_CONNECTION, 0),
    CLIENT_ROW(PQconnectStart, connect, FAILS_CONNECTION, 0),
    CLIENT_ROW(PQconnectStartParams, connect, FAILS_CONNECTION, 0),
    CLIENT_ROW(PQconnectPoll, poll, FAILS_ZERO, 0),
    CLIENT_ROW(PQexec, query, FAILS_RESULT, 0),
    CLIENT_ROW(PQexecParams, query, FAILS_RESULT, 0),
    CLIENT_ROW(PQsendQuery, query, FAILS_ZERO, 0),
    CLIENT_ROW(PQsendQueryParams, query, FAILS_ZERO, 0),
    CLIENT_ROW(PQprepare, prepare, FAILS_RESULT, 0),
    CLIENT_ROW(PQsendPrepare, prepare, FAILS_ZERO, 0),
    CLIENT_ROW(PQexecPrepared, execute, FAILS_RESULT, 0),
    CLIENT_ROW(PQsendQueryPrepared, execute, FAILS_ZERO, 0),
    CLIENT_ROW(PQgetResult, fetch, FAILS_LAST_RESULT, 0),
    CLIENT_ROW(PQconsumeInput, poll, FAILS_ZERO, 0),
    CLIENT_ROW(PQflush, send, FAILS_NEGATIVE, 0),
    CLIENT_ROW(PQputCopyData, copy, FAILS_NEGATIVE, 0),
    CLIENT_ROW(PQputCopyEnd, copy, FAILS_NEGATIVE, 0),
    CLIENT_ROW(PQgetCopyData, copy, FAILS_COPY, 0),
    CLIENT_ROW(PQreset, reset, FAILS_NEVER, 0),
    CLIENT_ROW(PQresetStart, reset, FAILS_ZERO, 0),
    CLIENT_ROW(PQresetPoll, poll, FAILS_ZERO, 0),
    CLIENT_ROW(PQfinish, close, FAILS_NEVER, 0),
};

static bool has_failed(const struct builtin_hook *row, const struct hook_call *call) {
    enum { CONNECTION_BAD = 1, BAD_RESPONSE = 5, FATAL_ERROR = 7, COPY_ERROR = -2 };
    unsigned sign = client_sign(row);
    if (sign < FAILS_OWN) return false;
    if (sign == FAILS_COPY) return (int)call->result == COPY_ERROR;
    if (!call->result) return sign != FAILS_LAST_RESULT;
    if (sign == FAILS_CONNECTION)
        return client_ask(call, "PQstatus", call->result) == CONNECTION_BAD;
    int status = client_ask(call, "PQresultStatus", call->result);
    return status == BAD_RESPONSE || status == FATAL_ERROR;
}

static bool begin(const struct builtin_hook *row, struct hook_call *call) {
    return client_begin(CLASS_POSTGRES, row, call);
}

static void end(const struct builtin_hook *row, struct hook_call *call) {
    client_end(row, call, has_failed(row, call), SOURCE_NONE);
}

CLIENT_TABLE(postgres, "libpq[.-]*so*", rows, begin, end);
