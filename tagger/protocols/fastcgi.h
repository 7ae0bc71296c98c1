/* Following the record headers of one direction of a FastCGI connection, however its bytes are
 * split. Content is skipped unread, unless the script's name is asked for. Nothing here allocates
 * or locks. */
#pragma once

#include "tagger/protocols/request_name.h"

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
    uint8_t header_bytes, type, padding;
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

/* Whether a connection's first bytes are those of a FastCGI request. */
bool fastcgi_may_begin_with(const unsigned char *bytes, size_t count);

/* Takes bytes up to the end of the next header, and gives that. False once all are taken. */
bool fastcgi_next(struct fastcgi_stream *stream, struct fastcgi_bytes *bytes,
                  struct fastcgi_header *header);

/* The content of the present record that opens these bytes, and that fastcgi_next will skip. */
struct fastcgi_bytes fastcgi_content(const struct fastcgi_stream *stream,
                                     const struct fastcgi_bytes *bytes);

/* Finds the script among one request's parameters. Starts zeroed. */
struct fastcgi_script {
    uint32_t lengths[2], at; /* of the present name and value; and how far into one of them */
    uint8_t part, ruled_out;
    uint8_t found; /* 1 for SCRIPT_FILENAME, and 2 for SCRIPT_NAME, which is better; or 0 */
    struct name_draft draft;
};

void fastcgi_take_params(struct fastcgi_script *script, struct fastcgi_bytes content);
