#include "preload/protocols/boundaries/http/openssl.h"

#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/protocols/boundaries/boundaries.h"
#include "preload/protocols/boundaries/http/http.h"
#include "tagger/base/region.h"
#include "tagger/base/tree.h"

enum { SESSIONS_MAX = 1 << 22 };

/* A row's detail. With none of the COUNT_IN, a transfer returns its count, as an int. */
enum {
    MAKES = 1 << 0,
    FREES = 1 << 1,
    WRITES = 1 << 2,
    FROM_FILE = 1 << 3,
    COUNT_IN_FOURTH = 1 << 4,
    COUNT_IN_FIFTH = 1 << 5,
};

static const struct builtin_hook rows[] = {
    {"SSL_new", MAKES},
    {"SSL_free", FREES},
    {"SSL_read", 0},
    {"SSL_read_ex", COUNT_IN_FOURTH},
    {"SSL_read_early_data", COUNT_IN_FOURTH},
    {"SSL_write", WRITES},
    {"SSL_write_ex", WRITES | COUNT_IN_FOURTH},
    {"SSL_write_early_data", WRITES | COUNT_IN_FOURTH},
    {"SSL_write_ex2", WRITES | COUNT_IN_FIFTH},
    {"SSL_sendfile", WRITES | FROM_FILE},
};

/* An address that a session has had. It holds while the connection names the session too. */
struct session {
    uintptr_t address;
    tree_link branches[2];
    _Atomic int descriptor;
};

static struct region sessions = {.capacity = SESSIONS_MAX * sizeof(struct session)};
static _Atomic uint32_t session_count;
static tree_link first_session;
static _Atomic bool in_use;

bool openssl_is_in_use(void) {
    return LOAD_RELAXED(in_use);
}

static struct session *session_at(uint32_t id) {
    return (struct session *)sessions.start + id - 1;
}

static uint64_t key_of(void *context __attribute__((unused)), uint32_t id) {
    return session_at(id)->address;
}

static tree_link *branches_of(void *context __attribute__((unused)), uint32_t id) {
    return session_at(id)->branches;
}

static uint32_t make(void *context __attribute__((unused)), uint64_t address) {
    uint32_t id = atomic_fetch_add(&session_count, 1) + 1;
    if (!id || !region_reach(&sessions, id * sizeof(struct session))) return 0;
    session_at(id)->address = address;
    return id;
}

/* -1 unless it is known to be a connection's. */
static int descriptor_of(uintptr_t address) {
    uint32_t id = tree_intern(&first_session, address,
                              (struct tree_records){key_of, branches_of, NULL}, NULL);
    int descriptor = id ? LOAD_RELAXED(session_at(id)->descriptor) : -1;
    const struct http_connection *connection = http_connection_at(descriptor);
    return connection && LOAD_RELAXED(connection->session) == address ? descriptor : -1;
}

/* Each of these only reads a field. */
static int ask(const struct hook_call *call, const char *function) {
    int (*answer)(uintptr_t) = (int (*)(uintptr_t))dynamic_address(call->library, function);
    return answer ? answer(call->arguments[0]) : -1;
}

/* A session that is fed from memory has no descriptor. What it has just decrypted is then what the
 * thread last read. */
static int bind_session(const struct hook_call *call) {
    uintptr_t address = call->arguments[0];
    if (ask(call, "SSL_is_server") != 1) return -1;
    int descriptor = ask(call, "SSL_get_rfd");
    if (descriptor < 0) descriptor = http_last_read();
    struct http_connection *connection = http_connection_at(descriptor);
    if (!connection || LOAD_RELAXED(connection->use) != USE_TLS ||
        LOAD_RELAXED(connection->session))
        return -1;
    uint32_t id = tree_intern(&first_session, address,
                              (struct tree_records){key_of, branches_of, make}, NULL);
    if (!id) return -1;
    STORE_RELAXED(session_at(id)->descriptor, descriptor);
    STORE_RELAXED(connection->session, address);
    return descriptor;
}

static bool before(const struct builtin_hook *row, struct hook_call *call) {
    if (row->detail == MAKES) {
        STORE_RELAXED(in_use, true);
        return false;
    }
    /* A session's first bytes are read, so one that is unknown and writes is a client's. */
    if (!(row->detail & (FREES | WRITES))) return true;
    int descriptor = descriptor_of(call->arguments[0]);
    if (descriptor < 0) return false;
    if (row->detail == FREES) {
        STORE_RELAXED(http_connection_at(descriptor)->session, 0);
        return false;
    }
    http_watch_plain_side(&(struct watched_call){
        .what = WATCHED_WRITE_BEGIN, .descriptor = descriptor, .stack = (uintptr_t)call});
    return true;
}

static long bytes_moved(uintptr_t detail, const struct hook_call *call) {
    if (detail & FROM_FILE) return (long)call->result;
    if (!(detail & (COUNT_IN_FOURTH | COUNT_IN_FIFTH))) return (int)call->result;
    const size_t *count = (const size_t *)call->arguments[detail & COUNT_IN_FOURTH ? 3 : 4];
    return (int)call->result == 1 ? (long)*count : 0;
}

static void after(const struct builtin_hook *row, struct hook_call *call) {
    long moved = bytes_moved(row->detail, call);
    if (moved <= 0) return;
    int descriptor = descriptor_of(call->arguments[0]);
    if (descriptor < 0 && !(row->detail & WRITES)) descriptor = bind_session(call);
    http_watch_plain_side(
        &(struct watched_call){.what = row->detail & WRITES ? WATCHED_WRITE : WATCHED_READ,
                               .descriptor = descriptor,
                               .result = moved,
                               .pieces = &(struct iovec){(void *)call->arguments[1], (size_t)moved},
                               .piece_count = !(row->detail & FROM_FILE),
                               .stack = (uintptr_t)call});
}

static bool wanted(void) {
    return boundary_is_wanted(BOUNDARY_HTTP);
}

HOOK_TABLE(openssl) = {"libssl[.-]*", rows, sizeof rows / sizeof *rows, wanted, before, after};
