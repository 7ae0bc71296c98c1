#include "preload/wrap/hostcalls/peer_calls.h"

#include "preload/time/timed_thread.h"
#include "preload/wrap/hostcalls/peers.h"
#include "tagger/time/places.h"
#include "tagger/time/recast.h"

#include <poll.h>
#include <sys/select.h>

/* A larger set is an event loop's. */
enum { POLLED_MAX = 16 };

/* One call, while it is being counted. */
struct visit {
    struct timed_thread *own;
    struct peer *peer;
    uint64_t now;
    struct lifted_call call;
    struct outcome outcome;
    bool follows; /* the peer is taken, and the call may be part of an operation */
    bool begins;  /* it is the first of the peer's operation */
};

/* NULL unless the call is the innermost scope. */
static struct timed_thread *take_thread(scope_token token) {
    struct timed_thread *own = token ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own || own->stopwatch.top->token == token) return own;
    timed_thread_give_back(own);
    return NULL;
}

static void begin_visit(struct visit *visit, bool failed) {
    struct peer *peer = visit->peer;
    if (!clock_read(&visit->own->clock, &visit->now)) visit->now = clock_set(&visit->own->clock);
    /* Of a client library's call, not even the host is kept. */
    bool in_client = visit->own->stopwatch.top->route.in_client;
    visit->call = stopwatch_lift_call(&visit->own->stopwatch);
    visit->outcome =
        (struct outcome){.failed = failed, .peer = in_client ? 0 : LOAD_RELAXED(peer->name)};
    visit->follows = !LOAD_RELAXED(peer->foreign) && !atomic_exchange(&peer->taken, true);
}

static enum connection_source source_of(const struct visit *visit) {
    enum operation operation = visit->peer->operation;
    bool uses =
        operation != OPERATION_close && operation != OPERATION_send && operation != OPERATION_fetch;
    if (!visit->begins || !uses || wire_class(&visit->peer->wire) != CLASS_MYSQL)
        return SOURCE_NONE;
    return stopwatch_use_connection(&visit->own->stopwatch, visit->peer->serial,
                                    operation == OPERATION_connect);
}

static bool open_operation(const struct visit *visit) {
    enum hostcall_class class = wire_class(&visit->peer->wire);
    return class && visit->peer->operation != NO_OPERATION &&
           stopwatch_reopen_call(&visit->own->stopwatch, &visit->call,
                                 scopes_operation(class, visit->peer->operation));
}

/* A request's check on a kept connection is no part of what an earlier request did with it. */
static bool is_in_operation(const struct visit *visit) {
    const struct request *request = visit->own->stopwatch.request;
    return visit->follows &&
           (visit->begins || visit->outcome.bytes || LOAD_RELAXED(visit->peer->due) || !request ||
            visit->peer->so_far.start_ns >= request->recording.record.start_ns);
}

/* `broken` says that the connection failed, and did not just have nothing yet. */
static void end_visit(struct visit *visit, scope_name name, bool broken) {
    struct stopwatch *stopwatch = &visit->own->stopwatch;
    struct peer *peer = visit->peer;
    bool inside = is_in_operation(visit) && open_operation(visit);
    if (stopwatch_reopen_call(stopwatch, &visit->call, name))
        stopwatch_close_scope(stopwatch, visit->now, &visit->outcome, true);
    if (inside) {
        visit->outcome.failed = (broken || peer->wire.failed) && !peer->so_far.failed;
        visit->outcome.source = source_of(visit);
        visit->outcome.so_far = &peer->so_far;
        peer->wire.failed = false;
        stopwatch_close_scope(stopwatch, visit->now, &visit->outcome, true);
    }
    if (visit->follows) {
        if (peer->wire.protocol == WIRE_FOREIGN) STORE_RELAXED(peer->foreign, true);
        STORE_RELEASE(peer->taken, false);
    }
    timed_thread_give_back(visit->own);
}

/* Of several operations in one call, the last has its time, and the others are only counted. */
static void begin_operation(struct visit *visit, enum operation operation) {
    struct stopwatch *stopwatch = &visit->own->stopwatch;
    if (visit->begins && open_operation(visit))
        stopwatch_close_scope(stopwatch, visit->call.start_ns,
                              &(struct outcome){.source = source_of(visit)}, false);
    visit->begins = true;
    visit->peer->operation = (uint8_t)operation;
    visit->peer->so_far = (struct operation_so_far){0};
}

static void follow(struct visit *visit, const struct ended_call *call, bool sent) {
    struct iovec whole = {(void *)call->at[1], (size_t)call->result};
    struct msghdr message = {.msg_iov = &whole, .msg_iovlen = 1};
    if (call->role == ROLE_READV || call->role == ROLE_WRITEV)
        message =
            (struct msghdr){.msg_iov = (void *)call->at[1], .msg_iovlen = (unsigned)call->at[2]};
    if (call->role == ROLE_RECVMSG || call->role == ROLE_SENDMSG)
        message = *(const struct msghdr *)call->at[1];
    for (size_t i = 0, left = (size_t)call->result; left && i < message.msg_iovlen; i++) {
        const struct iovec *piece = &message.msg_iov[i];
        struct wire_bytes bytes = {piece->iov_base, smaller(left, piece->iov_len)};
        left -= bytes.count;
        while (bytes.count) {
            enum operation operation =
                (sent ? wire_sent : wire_received)(&visit->peer->wire, &bytes);
            if (operation != NO_OPERATION) begin_operation(visit, operation);
        }
    }
}

static long flags_of(const struct ended_call *call) {
    if (call->role == ROLE_RECV) return call->at[3];
    return call->role == ROLE_RECV_CHK ? call->at[4] : call->role == ROLE_RECVMSG ? call->at[2] : 0;
}

static void end_wait_of(struct timed_thread *own, uint64_t request) {
    uint64_t now;
    if (!request) return;
    if (!clock_read(&own->clock, &now)) now = clock_set(&own->clock);
    stopwatch_note_answer(&own->stopwatch, request, now);
}

/* An event loop reads the answer while the request that asked is suspended. Of several that share a
 * socket, nothing says whose it is, so it ends the wait of each. */
static void note_turn(struct timed_thread *own, struct peer *peer, bool sent, uint64_t sender) {
    uint64_t asker = sent ? sender : 0;
    if (sent && (!asker || asker == LOAD_RELAXED(peer->askers[0]))) return;
    for (unsigned i = 0; i < PEER_ASKERS; i++) {
        if (sent)
            asker = atomic_exchange(&peer->askers[i], asker);
        else if (LOAD_RELAXED(peer->askers[i]))
            end_wait_of(own, atomic_exchange(&peer->askers[i], 0));
    }
    end_wait_of(own, asker);
}

/* An event loop learns that a socket has connected in a later turn, in which any request may be
 * running. What it sends then is for the one that connected. */
static uint64_t sender_of(const struct stopwatch *stopwatch, struct peer *peer) {
    uint64_t connector = LOAD_RELAXED(peer->connector);
    if (connector) STORE_RELAXED(peer->connector, 0);
    return time_accounts_have_request(stopwatch->accounts, connector)
               ? connector
               : stopwatch_running_request(stopwatch);
}

bool peer_end_transfer(const struct ended_call *call) {
    struct visit visit = {.peer = peer_at(call->at[0])};
    struct peer *peer = visit.peer;
    if (!peer) return false;
    bool sent = call->role >= ROLE_WRITE;
    bool moved = call->result > 0 && !(flags_of(call) & MSG_PEEK);
    if (moved) STORE_RELAXED(peer->due, sent);
    bool unseen =
        call->role == ROLE_SPLICE || call->role == ROLE_SENDFILE || flags_of(call) & MSG_TRUNC;
    visit.own = take_thread(call->token);
    /* Inside a client library's call, the library's hook counts the operation. */
    if (!visit.own || unseen || visit.own->stopwatch.top->route.in_client)
        STORE_RELAXED(peer->foreign, true);
    if (!visit.own) return false;
    uint64_t running = stopwatch_running_request(&visit.own->stopwatch);
    uint64_t sender = moved && sent ? sender_of(&visit.own->stopwatch, peer) : running;
    if (moved) note_turn(visit.own, peer, sent, sender);
    if (LOAD_RELAXED(peer->foreign) && !stopwatch_is_recording(&visit.own->stopwatch)) {
        timed_thread_give_back(visit.own);
        return false;
    }
    bool broken = call->result < 0 && errno != EAGAIN && errno != EINTR;
    begin_visit(&visit, call->result < 0);
    visit.outcome.bytes = call->result > 0 ? (uint64_t)call->result : 0;
    if (moved && peer->is_stream && !peer->is_pair && sender == running)
        visit.outcome.turn = sent ? TURN_PEERS : TURN_OURS;
    if (moved && visit.follows) follow(&visit, call, sent);
    if (moved && !visit.follows) STORE_RELAXED(peer->foreign, true);
    end_visit(&visit, visit.call.name, broken);
    return true;
}

/* With any other error, the kernel may not have read the address. */
static bool reached_for_address(long result) {
    return (int)result == 0 || errno == EINPROGRESS || errno == ECONNREFUSED ||
           errno == ETIMEDOUT || errno == EHOSTUNREACH || errno == ENETUNREACH || errno == EINTR;
}

bool peer_end_connect(const struct ended_call *call, bool is_stream) {
    struct visit visit = {.own =
                              reached_for_address(call->result) ? take_thread(call->token) : NULL};
    if (!visit.own) return false;
    visit.peer = peers_connect((int)call->at[0], is_stream, (const struct sockaddr *)call->at[1],
                               (socklen_t)call->at[2]);
    if (!visit.peer) {
        timed_thread_give_back(visit.own);
        return false;
    }
    bool pending = (int)call->result != 0 && errno == EINPROGRESS;
    STORE_RELAXED(visit.peer->due, pending);
    if (pending)
        STORE_RELAXED(visit.peer->connector, stopwatch_running_request(&visit.own->stopwatch));
    begin_visit(&visit, (int)call->result != 0);
    if (pending) visit.outcome.turn = TURN_PEERS;
    end_visit(&visit, visit.call.name, false);
    return true;
}

/* Outside a request, a peer that owes nothing is where work comes from. So is a socket pair. */
static struct peer *awaited(long descriptor, bool in_request, bool alone) {
    struct peer *peer = peer_at(descriptor);
    if (!peer) return NULL;
    bool due = LOAD_RELAXED(peer->due);
    if (peer->is_pair) return in_request && due ? peer : NULL;
    return (in_request ? due || alone : alone && (due || !LOAD_RELAXED(peer->foreign))) ? peer
                                                                                        : NULL;
}

/* The peer that ended the wait; or, if it timed out, one that might have. */
static struct peer *polled_peer(const struct ended_call *call, bool in_request) {
    const struct pollfd *polled = (const struct pollfd *)call->at[0];
    nfds_t count = (nfds_t)call->at[1];
    struct peer *peer = NULL;
    for (nfds_t i = 0; !peer && i < count && count <= POLLED_MAX; i++)
        if ((int)call->result <= 0 || polled[i].revents)
            peer = awaited(polled[i].fd, in_request, count == 1);
    return peer;
}

/* select leaves only the descriptors that are ready. */
static struct peer *selected_peer(const struct ended_call *call, bool in_request) {
    int count = (int)call->at[0];
    struct peer *peer = NULL;
    for (unsigned set = 1; set <= 2 && in_request && (int)call->result > 0; set++)
        for (int i = 0; !peer && call->at[set] && i < count && i < FD_SETSIZE; i++)
            if (FD_ISSET(i, (const fd_set *)call->at[set]))
                peer = awaited(i, true, call->result == 1);
    return peer;
}

bool peer_end_poll(const struct ended_call *call) {
    bool failed = (int)call->result < 0;
    if (!peers_exist() || (failed && errno != EINTR)) return false;
    struct visit visit = {.own = take_thread(call->token)};
    if (!visit.own) return false;
    const struct stopwatch *stopwatch = &visit.own->stopwatch;
    if (!stopwatch->idle && !stopwatch->top->route.in_client)
        visit.peer =
            (call->role == ROLE_POLL ? polled_peer : selected_peer)(call, stopwatch->request);
    if (!visit.peer) {
        timed_thread_give_back(visit.own);
        return false;
    }
    begin_visit(&visit, failed);
    const char *name = entries_at(&timed_process.entries, (entry_id)visit.call.name)->name;
    end_visit(&visit, scopes_entry(ENTRY_HOSTCALL, name, CLASS_PEER), false);
    return true;
}
