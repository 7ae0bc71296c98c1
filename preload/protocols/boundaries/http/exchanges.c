#include "preload/protocols/boundaries/http/exchanges.h"

#include "preload/protocols/boundaries/boundaries.h"
#include "preload/protocols/boundaries/labels.h"
#include "preload/state/profiler.h"

#include <sys/types.h>

/* asyncio starts a handler a turn or two after it has read the request, and aiohttp's client takes
 * several more to connect. A loop that stays busy for longer has work of its own. */
enum { TURNS_FOLLOWED = 8 };

static _Thread_local struct {
    request_id request;
    const struct http_connection *connection;
    uintptr_t met_in;  /* the generation in which the thread last began a request */
    size_t suspended;  /* how many requests it has suspended and not resumed */
    unsigned turns;    /* of its loop, since that waited or made a call on a connection */
    bool has_own_work; /* the loop has taken too many such turns, and has not waited since */
} served;

bool exchanges_serving(void) {
    return served.request != 0;
}

static void note_callbacks(void) {
    static _Atomic pid_t noted_in;
    if (LOAD_RELAXED(noted_in) == (pid_t)fork_page.pid) return;
    STORE_RELAXED(noted_in, (pid_t)fork_page.pid);
    profiler_limit(
        LIMIT_HTTP_CALLBACKS, NULL,
        "some requests waited in an event loop; what ran and was allocated in a "
        "callback, or for a request pipelined behind, counts in no request or in another");
}

static void suspend(request_id request) {
    requests_suspend(request);
    served.suspended++;
    note_callbacks();
}

/* If another thread has finished the request meanwhile, only its place is left to be freed. */
__attribute__((noinline)) static void put_down(void) {
    if (!served.request) return;
    if (__atomic_load_n(&served.connection->request, __ATOMIC_RELAXED) == served.request)
        suspend(served.request);
    else
        requests_end(served.request);
    served.request = 0;
}

__attribute__((noinline)) static void take_up(const struct http_connection *connection,
                                              request_id request) {
    put_down();
    if (!requests_resume(request)) return;
    if (served.suspended) served.suspended--;
    served.request = request;
    served.connection = connection;
}

void exchanges_serve(const struct http_connection *connection) {
    request_id request = connection ? connection->request : 0;
    served.turns = 0;
    if (UNLIKELY(request != served.request)) take_up(connection, request);
}

bool exchanges_keep_serving(const struct http_connection *connection) {
    if (UNLIKELY(__atomic_load_n(&connection->request, __ATOMIC_RELAXED) != served.request))
        return false;
    served.turns = 0;
    return true;
}

void exchanges_poll(bool at_once) {
    served.turns = at_once ? served.turns + 1 : 0;
    served.has_own_work = at_once && (served.has_own_work || served.turns > TURNS_FOLLOWED);
    if (!at_once || served.has_own_work || served.suspended)
        put_down();
    else if (served.request)
        note_callbacks(); /* a timer's may still be among them */
}

/* `now` is as for requests_arrive. */
static void begin_first(struct http_connection *connection, uint64_t now) {
    if (UNLIKELY(served.request)) {
        put_down();
        now = 0;
    }
    const struct http_exchange *first = &connection->first;
    served.request =
        requests_arrive(first->name, profiler.settings.request_paths, first->arrived_ns, now);
    served.connection = connection;
    __atomic_store_n(&connection->request, served.request, __ATOMIC_RELAXED);
}

RARE static void begin_another(struct http_connection *connection) {
    begin_first(connection, 0);
}

static void end_first(struct http_connection *connection, bool kept) {
    exchanges_serve(connection);
    if (UNLIKELY(!kept)) {
        requests_cancel(connection->request);
    } else if (UNLIKELY(!served.request) && requests_cancel(connection->request)) {
        /* The thread that read it is still running it, so a new record takes its place. */
        begin_another(connection);
    }
    requests_answer(served.request);
    served.request = 0;
    __atomic_store_n(&connection->request, 0, __ATOMIC_RELAXED);
    http_connection_advance(connection);
}

static void leave_alone(struct http_connection *connection) {
    while (connection->first.arrived_ns) end_first(connection, false);
    http_connection_use(connection, USE_OTHER);
}

RARE void exchanges_give_up(struct http_connection *connection, enum limit_id limit,
                            const char *text) {
    leave_alone(connection);
    profiler_limit(limit, NULL, text);
}

void exchanges_hand_on(struct http_connection *connection) {
    if (connection->first.arrived_ns) boundary_note_handed_on();
    leave_alone(connection);
}

void exchanges_open(struct http_connection *connection, enum http_use use) {
    connection->in = (struct http_stream){0};
    connection->out = (struct http_stream){.responses = true};
    connection->has_begun = false;
    STORE_RELAXED(connection->session, 0);
    http_connection_use(connection, use);
}

void exchanges_close(struct http_connection *connection) {
    if (connection->first.arrived_ns) end_first(connection, connection->has_head);
    leave_alone(connection);
}

static void note_met(void) {
    uintptr_t generation = LOAD_RELAXED(fork_page.generation);
    if (UNLIKELY(served.met_in != generation)) boundary_met(BOUNDARY_HTTP);
    served.met_in = generation;
}

static void take_request_line(struct http_connection *connection, uint64_t now) {
    static _Atomic entry_id unnamed;
    struct http_exchange exchange = {
        .arrived_ns = connection->reading_since_ns,
        .name = LIKELY(profiler.settings.request_paths)
                    ? label_of_draft(&connection->draft)
                    : scopes_entry_once(&unnamed, ENTRY_LABEL, "http", CLASS_NONE),
        .method = connection->in.method};
    connection->has_begun = true;
    if (LIKELY(!connection->first.arrived_ns)) {
        connection->first = exchange;
        connection->has_head = false;
        begin_first(connection, now);
        note_met();
    } else if (!http_connection_queue(connection, exchange)) {
        exchanges_give_up(connection, LIMIT_HTTP_UNFOLLOWED,
                          "there was no room for more pipelined requests, so some have no record");
    }
}

/* Requests that were read before may still be answered, as one for an upgrade is. */
static void take_foreign_input(struct http_connection *connection) {
    if (connection->first.arrived_ns) return;
    if (!connection->has_begun && name_draft_is(&connection->draft, "PRI*"))
        exchanges_give_up(connection, LIMIT_HTTP_UNFOLLOWED,
                          "a connection spoke HTTP/2, whose requests have no record");
    else
        exchanges_give_up(connection, LIMIT_NOT_HTTP,
                          "a connection carried something other than HTTP/1.x, and was left alone");
}

static bool is_followed(const struct http_connection *connection) {
    return LOAD_RELAXED(connection->use) != USE_OTHER;
}

__attribute__((noinline)) static void read_events(struct http_connection *connection,
                                                  struct http_bytes bytes, uint64_t now) {
    enum http_event event;
    do {
        if (http_is_between_messages(&connection->in)) connection->reading_since_ns = now;
        event = http_next(&connection->in, &bytes, &connection->draft);
        if (event == HTTP_LINE) take_request_line(connection, 0);
        if (event == HTTP_HEAD_END) connection->has_head = true;
        if (event == HTTP_FOREIGN) take_foreign_input(connection);
    } while (event && is_followed(connection));
}

void exchanges_read(struct http_connection *connection, struct http_bytes bytes, uint64_t now) {
    if (LIKELY(!connection->first.arrived_ns) &&
        LIKELY(http_take_request_head(&connection->in, &bytes, &connection->draft))) {
        connection->reading_since_ns = now;
        take_request_line(connection, now);
        connection->has_head = true;
    }
    if (UNLIKELY(!http_take_body(&connection->in, bytes.count)))
        read_events(connection, bytes, now);
}

static void take_response_end(struct http_connection *connection) {
    end_first(connection, true);
    if (LIKELY(!connection->first.arrived_ns)) return;
    begin_another(connection);
    requests_note_pipelined(served.request);
}

static void take_response_event(struct http_connection *connection, enum http_event event) {
    if (!connection->first.arrived_ns) {
        /* An answer to no request: a greeting, or an error before the connection is closed. */
        if (event == HTTP_FOREIGN && !connection->has_begun) take_foreign_input(connection);
        leave_alone(connection);
    } else if (event == HTTP_LINE) {
        connection->out.method = connection->first.method;
        connection->has_head = true;
    } else if (event == HTTP_FOREIGN) {
        exchanges_give_up(connection, LIMIT_HTTP_UNFOLLOWED,
                          "a response could not be followed, so its connection's requests have "
                          "no record from then on");
    } else if (event == HTTP_SWITCH) {
        end_first(connection, true);
        exchanges_give_up(connection, LIMIT_NOT_HTTP,
                          "a connection was upgraded to another protocol, and then left alone");
    } else if (event == HTTP_END) {
        take_response_end(connection);
    }
}

__attribute__((noinline)) static void write_events(struct http_connection *connection,
                                                   struct http_bytes bytes) {
    enum http_event event;
    while (is_followed(connection) && (event = http_next(&connection->out, &bytes, NULL)))
        take_response_event(connection, event);
}

void exchanges_write(struct http_connection *connection, struct http_bytes bytes) {
    if (UNLIKELY(!connection->first.arrived_ns)) return write_events(connection, bytes);
    if (http_take_response_head(&connection->out, &bytes, connection->first.method))
        connection->has_head = true;
    enum http_rest rest = http_take_body(&connection->out, bytes.count);
    if (UNLIKELY(!rest)) write_events(connection, bytes);
    if (rest == HTTP_REST_WHOLE) take_response_end(connection);
}
