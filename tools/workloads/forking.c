/* A server that forks for each connection, and its client. The server allocates 100 bytes under the
 * tag "accepted", and the child as many as it is asked for under "session".
 *
 *     forking serve SOCKET
 *     forking ask SOCKET BYTES...     a connection for each size
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "preload/heaptag.h"

static void *volatile block;

static void require(bool done, const char *what) {
    if (done) return;
    perror(what);
    exit(1);
}

static void allocate(const char *tag, size_t bytes) {
    free(block);
    heaptag_push(tag);
    block = malloc(bytes);
    heaptag_pop();
}

static void answer(int connection) {
    size_t bytes = 0;
    require(read(connection, &bytes, sizeof bytes) == sizeof bytes, "read");
    allocate("session", bytes);
    require(write(connection, "", 1) == 1, "write");
    exit(0);
}

static void serve(const struct sockaddr_un *address) {
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    require(bind(listener, address, sizeof *address) == 0 && listen(listener, 16) == 0, "listen");
    signal(SIGCHLD, SIG_IGN);
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0; close(connection)) {
        allocate("accepted", 100);
        if (fork() == 0) answer(connection);
    }
    require(false, "accept");
}

static void ask(const struct sockaddr_un *address, size_t bytes) {
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    char reply;
    require(connect(connection, address, sizeof *address) == 0 &&
                write(connection, &bytes, sizeof bytes) == sizeof bytes &&
                read(connection, &reply, 1) == 1,
            "ask");
    close(connection);
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (argc < 3 || strlen(argv[2]) >= sizeof address.sun_path) {
        fputs("usage: forking serve SOCKET | forking ask SOCKET BYTES...\n", stderr);
        return 2;
    }
    memcpy(address.sun_path, argv[2], strlen(argv[2]));
    if (strcmp(argv[1], "serve") == 0) serve(&address);
    for (int i = 3; i < argc; i++) ask(&address, strtoul(argv[i], NULL, 10));
    return 0;
}
