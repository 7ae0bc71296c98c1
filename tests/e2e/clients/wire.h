/* A client's end of a socket, and the FastCGI records that a web server sends on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

int wire_to_path(const char *path);
int wire_to_port(int port);
void wire_send(int wire, const void *bytes, size_t size);
/* All that comes until the other end closes. */
const char *wire_receive_all(int wire);

struct wire_request {
    size_t size, params_end, input_end; /* where each stream's closing record starts */
    unsigned char bytes[2048];
};

/* `params` is names and values in turn, each under 128 bytes. */
struct wire_request wire_request(bool keep_alive, const char *const *params, const char *input);

/* The output of one request, up to its END_REQUEST; the first 200 bytes of each record. */
const char *wire_response(int wire);
