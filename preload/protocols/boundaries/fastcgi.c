#include "preload/protocols/boundaries/fastcgi.h"

#include "preload/hooks/hooks.h"
#include "preload/protocols/boundaries/boundaries.h"
#include "preload/protocols/boundaries/labels.h"
#include "preload/protocols/boundaries/stages.h"
#include "preload/protocols/boundaries/unread.h"
#include "preload/state/profiler.h"
#include "tagger/protocols/fastcgi.h"
#include "tagger/time/arithmetic.h"

#include <errno.h>
#include <string.h>

enum { DESCRIPTORS_MAX = 1 << 20, EXCHANGES_MAX = 8 };

/* One FastCGI request and its response, on a connection. */
struct exchange {
    uint64_t arrived_ns;
    uint16_t id;
    entry_id name; /* 0 until its script is known */
    bool has_params, has_input;
};

struct connection {
    /* The thread that last used the connection, or NULL if it is not being followed. */
    const void *_Atomic user;
    _Atomic request_id request; /* of the first exchange; the others wait their turn */
    struct fastcgi_stream in, out;
    uint32_t children; /* the profiler's, when bytes last moved */
    bool is_not_tcp;
    uint8_t count;
    struct exchange exchanges[EXCHANGES_MAX];
    struct fastcgi_script script; /* of the newest */
};

static struct region connections = {.capacity = DESCRIPTORS_MAX * sizeof(struct connection)};

static _Thread_local struct {
    struct connection *serving; /* whose request is that of stages.h */
    bool accepting;             /* inside libfcgi's accept, before the handler has the request */
} here;

static struct connection *connection_at(int descriptor) {
    bool exists = descriptor >= 0 && ((size_t)descriptor + 1) * sizeof(struct connection) <=
                                         LOAD_ACQUIRE(connections.ready);
    return exists ? (struct connection *)connections.start + descriptor : NULL;
}

/* The stage of a request while the thread is not at its socket. */
static enum stage stage_between_calls(const struct connection *connection) {
    return !connection->exchanges[0].has_params ? STAGE_PARAMS
           : here.accepting                     ? STAGE_QUEUE
                                                : STAGE_HANDLER;
}

static bool serve(struct connection *connection) {
    if (!connection->count ||
        !stages_serve(LOAD_RELAXED(connection->request), stage_between_calls(connection),
                      !connection->is_not_tcp))
        return false;
    here.serving = connection;
    return true;
}

static void name_served(const struct exchange *exchange) {
    if (exchange->name) requests_name(stages_request(), exchange->name, true);
}

static void start(struct connection *connection, enum stage stage, uint64_t queue_ns) {
    STORE_RELAXED(connection->request, stages_begin(stage, connection->exchanges[0].arrived_ns,
                                                    queue_ns, !connection->is_not_tcp));
    name_served(&connection->exchanges[0]);
    here.serving = connection;
    boundary_met(BOUNDARY_FASTCGI);
}

static void note_queue_unknown(void) {
    static _Atomic uint32_t
        noted; /* one more than the count of forks, as each child has a ledger */
    if (atomic_exchange(&noted, profiler.forks + 1) != profiler.forks + 1)
        profiler_limit(
            LIMIT_QUEUE_UNKNOWN, NULL,
            "the queue time is unknown: the kernel doesn't say how long a request waited "
            "for a worker on a Unix socket, as it does over TCP");
}

/* How long the newest bytes had lain unread, at the least: the wait for a free worker. */
static uint64_t unread_ns(struct connection *connection, int descriptor, uint64_t since_ns) {
    uint64_t until_now_ns;
    if (connection->is_not_tcp) return 0;
    connection->is_not_tcp = !unread_time(descriptor, &until_now_ns);
    if (connection->is_not_tcp) note_queue_unknown();
    return elapsed(elapsed(since_ns, scopes_now()), until_now_ns);
}

/* Where another thread is running the request, that one ends it on finding it gone from here. */
static void finish_first(struct connection *connection) {
    if (serve(connection)) (here.accepting ? stages_end : stages_answer)();
    STORE_RELAXED(connection->request, 0);
}

static void finish(struct connection *connection, uint16_t id) {
    unsigned index = 0;
    while (index < connection->count && connection->exchanges[index].id != id) index++;
    if (index == connection->count) return;
    if (!index) {
        finish_first(connection);
    } else {
        /* This request ended before an earlier one on the connection, which has been charged its
         * work. */
        stages_begin(STAGE_HANDLER, connection->exchanges[index].arrived_ns, 0,
                     !connection->is_not_tcp);
        name_served(&connection->exchanges[index]);
        stages_end();
    }
    connection->count--;
    memmove(&connection->exchanges[index], &connection->exchanges[index + 1],
            (connection->count - index) * sizeof *connection->exchanges);
    if (!index && connection->count) start(connection, STAGE_QUEUE, 0);
}

static void take_header(struct connection *connection, int descriptor,
                        const struct fastcgi_header *header) {
    if (header->type == FASTCGI_BEGIN_REQUEST && connection->count == EXCHANGES_MAX) {
        profiler_limit(LIMIT_FASTCGI_CROWDED, NULL,
                       "a connection had more than 8 requests open; the rest have no record");
    } else if (header->type == FASTCGI_BEGIN_REQUEST) {
        connection->exchanges[connection->count++] =
            (struct exchange){.arrived_ns = header->began, .id = header->id};
        connection->script = (struct fastcgi_script){0};
        if (connection->count == 1)
            start(connection, STAGE_PARAMS, unread_ns(connection, descriptor, header->began));
        return;
    }
    struct exchange *newest = NULL;
    for (unsigned i = 0; i < connection->count; i++)
        if (connection->exchanges[i].id == header->id) newest = &connection->exchanges[i];
    if (!newest) return;
    if (header->type == FASTCGI_PARAMS) newest->has_params = !header->length;
    if (header->type == FASTCGI_STDIN || header->type == FASTCGI_DATA)
        newest->has_input = !header->length;
}

/* Where requests' parameters are interleaved, only the newest gets its script's name. */
static void seek_script(struct connection *connection, const struct fastcgi_bytes *bytes) {
    const struct fastcgi_stream *in = &connection->in;
    struct exchange *newest = &connection->exchanges[connection->count - 1];
    if (in->type != FASTCGI_PARAMS || in->id != newest->id || in->header_bytes) return;
    fastcgi_take_params(&connection->script, fastcgi_content(in, bytes));
    if (!newest->has_params || newest->name || !connection->script.found || !bytes->time) return;
    newest->name = label_of_draft(&connection->script.draft);
    if (connection->count == 1 && serve(connection)) name_served(newest);
}

static bool next_header(struct connection *connection, bool reading, struct fastcgi_bytes *bytes,
                        struct fastcgi_header *header) {
    if (reading && profiler.settings.request_paths && connection->count)
        seek_script(connection, bytes);
    return fastcgi_next(reading ? &connection->in : &connection->out, bytes, header);
}

static void follow(struct connection *connection, const struct watched_call *call) {
    bool reading = call->what == WATCHED_READ;
    uint64_t now = reading ? scopes_now() : 0;
    connection->children = LOAD_RELAXED(profiler.children);
    size_t left = (size_t)call->result;
    for (size_t i = 0; left && i < call->piece_count; i++) {
        struct fastcgi_bytes bytes = {call->pieces[i].iov_base,
                                      smaller(left, call->pieces[i].iov_len), now};
        left -= bytes.count;
        struct fastcgi_header header;
        while (next_header(connection, reading, &bytes, &header)) {
            if (reading)
                take_header(connection, call->descriptor, &header);
            else if (header.type == FASTCGI_END_REQUEST)
                finish(connection, header.id);
        }
    }
}

static bool awaits_input(const struct connection *connection) {
    return connection->exchanges[0].has_params && !connection->exchanges[0].has_input;
}

/* An event loop has turned to another connection, so it has left this one to wait. */
static void turn_away(void) {
    if (stages_request() && awaits_input(here.serving)) stages_move(STAGE_INPUT);
}

static void before_transfer(struct connection *connection, bool reading) {
    if (connection != here.serving) turn_away();
    if (!serve(connection)) return;
    if (!reading)
        stages_move(STAGE_RESPONSE);
    else if (awaits_input(connection))
        stages_move(STAGE_INPUT);
    else
        stages_drop_mark();
}

static void after_transfer(struct connection *connection, const struct watched_call *call) {
    /* The socket was not ready, and the request goes on waiting for it. */
    if (call->result < 0 && (call->error == EAGAIN || call->error == EINTR)) return;
    if (call->result > 0) follow(connection, call);
    if (connection->in.foreign || connection->out.foreign) {
        finish_first(connection);
        STORE_RELAXED(connection->user, NULL);
    } else if (serve(connection)) {
        stages_move(stage_between_calls(connection));
    }
}

static void accepted(int descriptor) {
    if (descriptor < 0 || descriptor >= DESCRIPTORS_MAX || !scopes_now() ||
        !region_reach(&connections, ((size_t)descriptor + 1) * sizeof(struct connection)))
        return;
    struct connection *connection = connection_at(descriptor);
    STORE_RELAXED(connection->user, &here);
    finish_first(connection); /* if the last of this number was closed unseen */
    connection->in = connection->out = (struct fastcgi_stream){0};
    connection->is_not_tcp = false;
    connection->count = 0;
}

/* By now another thread may have accepted a connection of the same number. */
static void closed(struct connection *connection) {
    const void *user = &here;
    request_id request = LOAD_RELAXED(connection->request);
    bool handed_on = connection->children != LOAD_RELAXED(profiler.children);
    if (!atomic_compare_exchange_strong(&connection->user, &user, NULL) || !request) return;
    if (handed_on && requests_cancel(request)) boundary_note_handed_on();
    if (stages_serve(request, STAGE_HANDLER, !connection->is_not_tcp)) stages_end();
}

void fastcgi_watch(const struct watched_call *call) {
    if (call->what == WATCHED_CLOSE_BEGIN || call->what == WATCHED_SHUTDOWN) return;
    if (stages_request() && LOAD_RELAXED(here.serving->request) != stages_request()) stages_end();
    struct connection *connection = connection_at(call->descriptor);
    if (call->what == WATCHED_POLL_BEGIN) {
        stages_mark();
    } else if (call->what == WATCHED_POLL_END) {
        if (call->result <= 0) stages_drop_mark();
    } else if (call->what == WATCHED_ACCEPT) {
        turn_away();
        accepted((int)call->result);
    } else if (!connection || !LOAD_RELAXED(connection->user)) {
        stages_drop_mark();
    } else if (call->what == WATCHED_REUSE) {
        STORE_RELAXED(connection->user, NULL);
        finish_first(connection);
    } else if (call->what == WATCHED_CLOSE) {
        closed(connection);
    } else if (call->what == WATCHED_READ || call->what == WATCHED_WRITE) {
        after_transfer(connection, call);
    } else {
        STORE_RELAXED(connection->user, &here);
        before_transfer(connection, call->what == WATCHED_READ_BEGIN);
    }
}

/* The socket doesn't show when a handler starts, but libfcgi does. */
static const struct builtin_hook accepts[] = {
    {"FCGX_Accept", 0}, {"FCGX_Accept_r", 0}, {"FCGI_Accept", 0}};

static bool wanted(void) {
    return boundary_is_wanted(BOUNDARY_FASTCGI);
}

static bool before_accept(const struct builtin_hook *row __attribute__((unused)),
                          struct hook_call *call __attribute__((unused))) {
    here.accepting = true;
    requests_note_pause(PAUSE_WORK, 0);
    return true;
}

static void after_accept(const struct builtin_hook *row __attribute__((unused)),
                         struct hook_call *call __attribute__((unused))) {
    here.accepting = false;
    if (stages_present() == STAGE_QUEUE) stages_move(STAGE_HANDLER);
}

HOOK_TABLE(libfcgi) = {"libfcgi.so*", accepts,       sizeof accepts / sizeof *accepts,
                       wanted,        before_accept, after_accept};
