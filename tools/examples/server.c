/* An event-loop server on a Unix socket. A request is a line, which may arrive in pieces; the reply
 * is its own figures as JSON. It has three planted faults: `search` has a slow span, `save` blocks
 * the loop, and `login` leaks a session. `quit` ends it.
 *
 *     heaptag run -- build/examples/server demo.sock &
 *     echo search | socat - UNIX:demo.sock
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "preload/heaptag.h"

enum { SESSION_BYTES = 4096, DOCUMENTS = 2000000 };

struct connection {
    int socket;
    heaptag_request request;
    size_t length;
    char line[64];
};

/* Volatile, so that the compiler keeps the work and the allocations. */
static volatile unsigned long score;
static void *volatile session;

static void search(void) {
    HEAPTAG_SCOPE(HEAPTAG_ENDPOINT, "search");
    HEAPTAG_SCOPE(HEAPTAG_SPAN, "rank");
    for (unsigned long i = 1; i < DOCUMENTS; i++) score = score * 31 % (i + 7);
}

static void save(void) {
    HEAPTAG_SCOPE(HEAPTAG_ENDPOINT, "save");
    usleep(20000); /* stands for a slow disk */
}

static void login(void) {
    HEAPTAG_SCOPE(HEAPTAG_ENDPOINT, "login");
    session = malloc(SESSION_BYTES);
}

static void respond(int socket) {
    static char reply[32 << 10];
    HEAPTAG_SCOPE(HEAPTAG_PHASE, "respond");
    size_t length = heaptag_request_perf_json(reply, sizeof reply - 1);
    reply[length++] = '\n';
    send(socket, reply, length, MSG_NOSIGNAL);
}

/* Takes what has arrived. False once the connection is done with. */
static bool serve(struct connection *client) {
    ssize_t got = read(client->socket, client->line + client->length,
                       sizeof client->line - 1 - client->length);
    if (got <= 0) return false;
    client->length += (size_t)got;
    if (!strchr(client->line, '\n')) return true;
    if (strcmp(client->line, "search\n") == 0) search();
    if (strcmp(client->line, "save\n") == 0) save();
    if (strcmp(client->line, "login\n") == 0) login();
    respond(client->socket);
    return false;
}

static void admit(int poller, int listener) {
    int socket = accept(listener, NULL, NULL);
    if (socket < 0) return;
    heaptag_request request = heaptag_request_begin("line");
    struct connection *client = calloc(1, sizeof *client);
    if (!client) abort();
    *client = (struct connection){.socket = socket, .request = request};
    epoll_ctl(poller, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN, {.ptr = client}});
    heaptag_request_suspend(request); /* NOLINT(clang-analyzer-unix.Malloc): the poller has it */
}

/* False for `quit`. */
static bool attend(struct connection *client) {
    heaptag_request request = client->request;
    heaptag_request_resume(request);
    if (serve(client)) {
        heaptag_request_suspend(request);
        return true;
    }
    bool quit = strcmp(client->line, "quit\n") == 0;
    close(client->socket);
    free(client);
    heaptag_request_end(request);
    return !quit;
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (argc != 2 || strlen(argv[1]) >= sizeof address.sun_path) {
        fputs("usage: server SOCKET\n", stderr);
        return 2;
    }
    memcpy(address.sun_path, argv[1], strlen(argv[1]));
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    int poller = epoll_create1(0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 64) ||
        epoll_ctl(poller, EPOLL_CTL_ADD, listener, &(struct epoll_event){.events = EPOLLIN})) {
        perror(argv[1]);
        return 1;
    }
    puts("listening");
    fflush(stdout);
    for (bool running = true; running;) {
        struct epoll_event event;
        if (epoll_wait(poller, &event, 1, -1) != 1) continue;
        if (event.data.ptr)
            running = attend(event.data.ptr);
        else
            admit(poller, listener);
    }
    return unlink(argv[1]) != 0;
}
