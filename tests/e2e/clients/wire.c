#include "tests/e2e/clients/wire.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "tests/support/harness.h"

enum { BEGIN_REQUEST = 1, END_REQUEST = 3, PARAMS, STDIN, STDOUT, HEADER_BYTES = 8, RESPONDER = 1 };

static int wire_to(const void *address, socklen_t size) {
    int wire = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = 20};
    cr_assert(setsockopt(wire, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    cr_assert(connect(wire, (const struct sockaddr *)address, size) == 0);
    return wire;
}

int wire_to_path(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return wire_to(&address, sizeof address);
}

int wire_to_port(int port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    return wire_to(&address, sizeof address);
}

void wire_send(int wire, const void *bytes, size_t size) {
    cr_assert(send(wire, bytes, size, MSG_NOSIGNAL) == (ssize_t)size);
}

const char *wire_receive_all(int wire) {
    char reply[4096];
    ssize_t size = recv(wire, reply, sizeof reply, MSG_WAITALL);
    cr_assert(size > 0);
    return text("%.*s", (int)size, reply);
}

static void add_record(struct wire_request *request, unsigned char type, const void *content,
                       size_t size) {
    unsigned char padding = (unsigned char)(-size % 8);
    unsigned char header[HEADER_BYTES] = {
        1, type, 0, 1, (unsigned char)(size >> 8), (unsigned char)size, padding};
    cr_assert(request->size + HEADER_BYTES + size + padding <= sizeof request->bytes);
    memcpy(mempcpy(request->bytes + request->size, header, HEADER_BYTES), content, size);
    request->size += HEADER_BYTES + size + padding;
}

struct wire_request wire_request(bool keep_alive, const char *const *params, const char *input) {
    struct wire_request request = {0};
    add_record(&request, BEGIN_REQUEST, (unsigned char[8]){0, RESPONDER, keep_alive}, 8);
    for (; *params; params += 2) {
        const char *pair =
            text("%c%c%s%s", (int)strlen(params[0]), (int)strlen(params[1]), params[0], params[1]);
        add_record(&request, PARAMS, pair, strlen(pair));
    }
    request.params_end = request.size;
    add_record(&request, PARAMS, "", 0);
    if (*input) add_record(&request, STDIN, input, strlen(input));
    request.input_end = request.size;
    add_record(&request, STDIN, "", 0);
    return request;
}

const char *wire_response(int wire) {
    static char content[1 << 17];
    const char *output = "";
    for (unsigned char header[HEADER_BYTES] = {0}; header[1] != END_REQUEST;) {
        cr_assert(recv(wire, header, HEADER_BYTES, MSG_WAITALL) == HEADER_BYTES);
        int size = header[4] << 8 | header[5], padded = size + header[6];
        cr_assert(!padded || recv(wire, content, (size_t)padded, MSG_WAITALL) == padded);
        if (header[1] == STDOUT) output = text("%s%.*s", output, size < 200 ? size : 200, content);
    }
    return output;
}
