#include "preload/protocols/boundaries/http/http.h"

#include "preload/protocols/boundaries/boundaries.h"
#include "preload/protocols/boundaries/http/exchanges.h"
#include "preload/protocols/boundaries/http/openssl.h"
#include "preload/protocols/boundaries/loop_poll.h"
#include "preload/protocols/boundaries/unread.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/protocols/fastcgi.h"
#include "tagger/time/arithmetic.h"

#include <errno.h>
#include <sys/stat.h>

/* The first byte of a TLS handshake, and how much of a first read may hold a request's line. */
enum { TLS_HANDSHAKE = 0x16, LINE_SOUGHT_BYTES = 8192 };

enum { QUEUED_LEAST_NS = 20000000, ASKED_EVERY_NS = 5000000, LARGE_BUFFER_BYTES = 4096 };

static _Thread_local struct {
    uintptr_t busy;        /* the stack of the call that is being followed, or 0 */
    struct loop_poll loop; /* the last poll that the thread made for no request */
    bool polling;          /* it is in that poll */
    uint64_t asked_ns;     /* when it last asked how long a request lay unread */
    int last_read;         /* one more than the descriptor */
} here;

int http_last_read(void) {
    return here.last_read - 1;
}

static struct http_bytes first_bytes(const struct watched_call *call) {
    if (!call->piece_count) return (struct http_bytes){0};
    return (struct http_bytes){call->pieces->iov_base,
                               smaller((size_t)call->result, call->pieces->iov_len)};
}

/* A queue holds up whatever is read next, so one request in a while is enough to show it. */
__attribute__((noinline)) static void look_for_queue(int descriptor, uint64_t now) {
    uint64_t unread_ns;
    here.asked_ns = now;
    if (!unread_time(descriptor, &unread_ns) || unread_ns < QUEUED_LEAST_NS) return;
    profiler_limit(LIMIT_HTTP_QUEUED, NULL,
                   "some requests lay unread for 20 ms or more, behind other work; their clients "
                   "waited that much longer than these times say");
}

ALWAYS_INLINE void follow(struct http_connection *connection, const struct watched_call *call,
                          bool reading) {
    uint64_t now = reading ? scopes_now() : 0;
    if (reading && UNLIKELY(!now)) return; /* nothing may be timed */
    bool is_new = reading && LIKELY(!connection->first.arrived_ns);
    if (is_new && UNLIKELY(now - here.asked_ns >= ASKED_EVERY_NS))
        look_for_queue(call->descriptor, now);
    STORE_RELAXED(connection->children, LOAD_RELAXED(profiler.children));
    size_t left = (size_t)call->result, i = 0;
    do {
        struct http_bytes bytes = {.count = left};
        if (LIKELY(i < call->piece_count))
            bytes = (struct http_bytes){call->pieces[i].iov_base,
                                        smaller(left, call->pieces[i].iov_len)};
        left -= bytes.count;
        i++;
        if (reading)
            exchanges_read(connection, bytes, now);
        else
            exchanges_write(connection, bytes);
    } while (UNLIKELY(left) && LOAD_RELAXED(connection->use) != USE_OTHER);
    if (is_new && LIKELY(call->piece_count) &&
        UNLIKELY(call->pieces->iov_len >= LARGE_BUFFER_BYTES))
        requests_note_buffer(call->pieces->iov_base);
}

/* A read may wait long for the next request, while another thread answers this one. So a read
 * resumes a request only as it returns. */
static void transfer(struct http_connection *connection, const struct watched_call *call) {
    if (call->what == WATCHED_READ_BEGIN && !exchanges_serving()) return;
    exchanges_serve(connection);
    if (call->result > 0) follow(connection, call, call->what == WATCHED_READ);
    /* libuv's close is a raw system call, so this may be the last that is seen of it. */
    if (call->result < 0 && (call->error == ECONNRESET || call->error == EPIPE))
        exchanges_close(connection);
}

/* A connection may have been passed in a message or inherited, or be older than an attach. */
__attribute__((noinline)) static bool is_request_on_socket(const struct watched_call *call) {
    struct http_bytes bytes = first_bytes(call);
    struct name_draft draft;
    struct stat status;
    bytes.count = smaller(bytes.count, LINE_SOUGHT_BYTES);
    return http_next(&(struct http_stream){0}, &bytes, &draft) == HTTP_LINE &&
           OS_CALL(SYS_fstat, call->descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

static void take_first_bytes(struct http_connection *connection, const struct watched_call *call) {
    struct http_bytes bytes = first_bytes(call);
    if (call->what != WATCHED_READ) bytes.count = 0;
    if (fastcgi_may_begin_with(bytes.start, bytes.count) && boundary_is_wanted(BOUNDARY_FASTCGI))
        return http_connection_use(connection, USE_OTHER);
    bool encrypted = bytes.count && *bytes.start == TLS_HANDSHAKE;
    http_connection_use(connection, encrypted ? USE_TLS : USE_PLAIN);
    if (encrypted && !openssl_is_in_use())
        exchanges_give_up(connection, LIMIT_HTTP_UNFOLLOWED,
                          "a connection used TLS other than through a shared OpenSSL, so its "
                          "requests have no record");
}

static void note_closed_unseen(struct http_connection *connection) {
    if (connection->first.arrived_ns)
        exchanges_give_up(connection, LIMIT_HTTP_UNFOLLOWED,
                          "a connection was answered and closed unseen, as through stdio, so its "
                          "request has no record");
}

static void handle(struct http_connection *connection, const struct watched_call *call,
                   bool opens) {
    if (opens || call->what == WATCHED_REUSE) note_closed_unseen(connection);
    if (opens) exchanges_open(connection, USE_ACCEPTED);
    if (call->what == WATCHED_REUSE) {
        http_connection_use(connection, USE_UNSEEN);
    } else if (call->what == WATCHED_CLOSE_BEGIN || call->what == WATCHED_SHUTDOWN) {
        if (call->what == WATCHED_CLOSE_BEGIN &&
            LOAD_RELAXED(connection->children) != LOAD_RELAXED(profiler.children))
            exchanges_hand_on(connection);
        exchanges_close(connection);
        if (call->what == WATCHED_CLOSE_BEGIN) http_connection_use(connection, USE_UNSEEN);
    } else if (call->what != WATCHED_ACCEPT) {
        if (call->result > 0 && LOAD_RELAXED(connection->use) == USE_ACCEPTED)
            take_first_bytes(connection, call);
        if (LOAD_RELAXED(connection->use) == USE_PLAIN)
            transfer(connection, call);
        else if (call->what == WATCHED_READ || call->what == WATCHED_WRITE_BEGIN)
            exchanges_serve(connection);
    }
}

/* A call that is still running lies above those of a handler that has interrupted it. */
ALWAYS_INLINE bool enter(struct http_connection *connection, const struct watched_call *call) {
    if (UNLIKELY(call->stack < here.busy)) return false;
    here.busy = call->stack;
    atomic_signal_fence(memory_order_seq_cst);
    if (connection) http_connection_hold(connection);
    return true;
}

static void leave(struct http_connection *connection) {
    if (connection) http_connection_let_go(connection);
    atomic_signal_fence(memory_order_seq_cst);
    here.busy = 0;
}

/* A handler's own poll, as for a database, is part of its request. */
static void begin_poll(const struct watched_call *call) {
    if (call->polls_one) return;
    if (!exchanges_serving()) here.loop = loop_poll_of(call);
    if (!is_loop_poll(here.loop, call) || !enter(NULL, call)) return;
    exchanges_poll(call->polls_at_once);
    requests_note_poll(false);
    here.polling = true;
    leave(NULL);
}

static void end_poll(void) {
    if (here.polling) requests_note_poll(true);
    here.polling = false;
}

/* Whether a descriptor that is not being followed is to be, from this call on. */
static bool is_clients(const struct watched_call *call) {
    if (call->result <= 0) return false;
    if (call->what == WATCHED_READ) return is_request_on_socket(call);
    /* The program spoke first, so it is the client, whatever it reads later. */
    struct http_connection *connection = http_connection_at(call->descriptor);
    if (call->what == WATCHED_WRITE && connection) http_connection_use(connection, USE_OTHER);
    return false;
}

/* The numbers of those received may have been those of connections that were closed unseen. Those
 * sent are as good as a child's. */
static void note_passed_descriptors(const struct msghdr *message, bool received) {
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
         part = CMSG_NXTHDR((struct msghdr *)message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
        const int *descriptors = (const int *)CMSG_DATA(part);
        for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= part->cmsg_len; i++) {
            struct http_connection *connection = http_connection_at(descriptors[i]);
            if (connection && received) http_connection_use(connection, USE_UNSEEN);
            if (connection && !received)
                STORE_RELAXED(connection->children, LOAD_RELAXED(profiler.children) - 1);
        }
    }
}

static void watch(const struct watched_call *call) {
    if (call->message) note_passed_descriptors(call->message, call->what == WATCHED_READ);
    if (call->what == WATCHED_POLL_BEGIN) return begin_poll(call);
    if (call->what == WATCHED_POLL_END) return end_poll();
    if (call->what == WATCHED_CLOSE) return;
    bool opens = call->what == WATCHED_ACCEPT;
    int descriptor = opens ? (int)call->result : call->descriptor;
    if (descriptor < 0) return;
    if (call->what == WATCHED_READ && call->result > 0) here.last_read = descriptor + 1;
    struct http_connection *connection = http_connection_at(descriptor);
    if (call->what == WATCHED_READ_BEGIN && !exchanges_serving()) return;
    enum http_use use = connection ? LOAD_RELAXED(connection->use) : USE_UNSEEN;
    if (!opens && use == USE_OTHER) {
        if (call->what == WATCHED_CLOSE_BEGIN || call->what == WATCHED_REUSE)
            http_connection_use(connection, USE_UNSEEN);
        return;
    }
    if (!opens && use == USE_UNSEEN && !(opens = is_clients(call))) return;
    if (opens) connection = scopes_now() ? http_connection_reach(descriptor) : NULL;
    if (!connection || !enter(connection, call)) return;
    if (call->what == WATCHED_ACCEPT) exchanges_serve(NULL);
    handle(connection, call, opens);
    leave(connection);
}

/* The four below do what `watch` would with the usual calls, and leave the others to it. */

ALWAYS_INLINE bool is_plain(const struct http_connection *connection) {
    return LIKELY(connection) && LIKELY(LOAD_RELAXED(connection->use) == USE_PLAIN);
}

FLAT static bool before_read(int descriptor) {
    if (UNLIKELY(exchanges_serving())) return false;
    /* Among many connections this one has left the cache, and the read will hide its way back. */
    const char *connection = (const char *)http_connection_at(descriptor);
    __builtin_prefetch(connection);
    __builtin_prefetch(connection + CACHE_LINE);
    requests_note_pause(PAUSE_READ, 0);
    return true;
}

FLAT static bool before_write(int descriptor) {
    const struct http_connection *connection = http_connection_at(descriptor);
    return is_plain(connection) && exchanges_keep_serving(connection);
}

ALWAYS_INLINE bool after_transfer(int descriptor, const struct iovec *pieces, size_t count,
                                  long result, uintptr_t stack, bool reading) {
    const struct watched_call call = {.descriptor = descriptor,
                                      .result = result,
                                      .pieces = pieces,
                                      .piece_count = count,
                                      .stack = stack};
    struct http_connection *connection = http_connection_at(descriptor);
    if (!is_plain(connection)) return false;
    if (reading) here.last_read = descriptor + 1;
    if (!enter(connection, &call)) return true;
    if (LIKELY(is_plain(connection))) { /* still, now that it is held */
        exchanges_serve(connection);
        follow(connection, &call, reading);
    }
    leave(connection);
    return true;
}

FLAT static bool after_read(int descriptor, const struct iovec *pieces, size_t count, long result,
                            uintptr_t stack) {
    return after_transfer(descriptor, pieces, count, result, stack, true);
}

FLAT static bool after_write(int descriptor, const struct iovec *pieces, size_t count, long result,
                             uintptr_t stack) {
    return after_transfer(descriptor, pieces, count, result, stack, false);
}

void http_open(void) {
    const struct watch_hints hints = {
        .needless = {[USE_UNSEEN] =
                         1 << WATCHED_CLOSE_BEGIN | 1 << WATCHED_CLOSE | 1 << WATCHED_REUSE,
                     [USE_OTHER] = 1 << WATCHED_WRITE_BEGIN | 1 << WATCHED_WRITE},
        .shortcuts = {{before_read, before_write}, {after_read, after_write}}};
    if (boundary_is_wanted(BOUNDARY_HTTP)) watch_hostcalls(watch, &hints);
}

void http_watch_plain_side(const struct watched_call *call) {
    struct http_connection *connection = http_connection_at(call->descriptor);
    if (!connection || !enter(connection, call)) return;
    if (LOAD_RELAXED(connection->use) == USE_TLS) transfer(connection, call);
    leave(connection);
}
