/* A service with two planted faults that look alike in a report: it loses each request's header,
 * and it keeps every session in a list for ever. It serves a thousand made-up requests at once, and
 * then a hundred a second. With --once it exits after the first thousand.
 *
 *     heaptag run -- build/examples/leaky &
 *     heaptag leaks $(pidof leaky)
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_BYTES = 200, CART_BYTES = 1000, FIRST_REQUESTS = 1000 };

struct session {
    struct session *next;
    char *cart;
};

struct {
    long requests;
    struct session *sessions;
} server;

/* Volatile, so that the compiler keeps the allocation. */
static char *volatile header;

static void parse_header(void) {
    header = calloc(1, HEADER_BYTES);
    header = NULL;
}

static char *new_cart(void) {
    return calloc(1, CART_BYTES);
}

/* A `tag` rule can't see a function that was inlined. */
__attribute__((noinline)) static void open_session(void) {
    struct session *session = malloc(sizeof *session);
    if (!session) abort();
    *session = (struct session){server.sessions, new_cart()};
    server.sessions = session;
}

static void serve(void) {
    server.requests++;
    parse_header();
    open_session();
}

int main(int argc, char **argv) {
    while (server.requests < FIRST_REQUESTS) serve();
    if (argc == 2 && strcmp(argv[1], "--once") == 0) return 0;
    for (;;) {
        usleep(10000);
        serve();
    }
}
