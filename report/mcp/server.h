/* The Model Context Protocol over a pair of streams: JSON-RPC 2.0, one message a line. It keeps
 * nothing between messages, and forgets every name (base/names.h) after each. */
#pragma once

#include <stdio.h>

enum { MESSAGE_BYTES_MAX = 1 << 20 };

struct server {
    const char *version, *default_trace; /* neither is a name; the second may be NULL */
};

/* Returns when the input ends or the output fails. */
void mcp_serve(const struct server *server, FILE *input, FILE *output);
