/* libpq. */
#include "preload/protocols/clients/client.h"

/* For FAILS_LAST_RESULT, NULL only says that there are no more. */
enum { FAILS_CONNECTION = FAILS_OWN, FAILS_RESULT, FAILS_LAST_RESULT, FAILS_COPY };

static const struct builtin_hook rows[] = {
#include "preload/protocols/clients/rows/postgres.h"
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
