/* Following the record headers of one direction of a FastCGI connection, however its bytes are
 * split. Content is skipped unread. Nothing here allocates or locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum fastcgi_type {
    FASTCGI_BEGIN_REQUEST = 1,
    FASTCGI_END_REQUEST = 3,
    FASTCGI_PARAMS = 4,
    FASTCGI_STDIN = 5,
    FASTCGI_DATA = 8,
};

/* Starts zeroed. */
struct fastcgi_stream {
    uint64_t began;   /* when the first byte of the present header came */
    uint32_t to_skip; /* of content and padding */
    uint16_t id, length;
    uint8_t header_bytes, type;
    bool foreign; /* it is not FastCGI, and gives no more headers */
};

struct fastcgi_header {
    uint64_t began;
    uint16_t id;     /* of the request; 0 for the connection's own records */
    uint16_t length; /* of the content; 0 ends that type's stream */
    uint8_t type;
};

/* Bytes that came at one time, on any clock. */
struct fastcgi_bytes {
    const unsigned char *start;
    size_t count;
    uint64_t time;
};

/* Takes bytes up to the end of the next header, and gives that. False once all are taken. */
bool fastcgi_next(struct fastcgi_stream *stream, struct fastcgi_bytes *bytes,
                  struct fastcgi_header *header);
