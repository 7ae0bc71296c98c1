/* Following where the messages of one direction of an HTTP/1.x connection begin and end, however
 * its bytes are split. Bodies are skipped unread, and of the headers only the length and whether
 * the body is chunked are kept. Nothing here allocates or locks. */
#pragma once

#include "tagger/protocols/request_name.h"

enum http_method { HTTP_OTHER_METHOD, HTTP_HEAD, HTTP_CONNECT };

enum http_event {
    HTTP_NOTHING, /* every byte has been taken */
    HTTP_LINE,    /* a request's or a response's first line is whole and well formed */
    HTTP_HEAD_END,
    HTTP_END,
    HTTP_SWITCH,  /* a response has ended, and another protocol follows it */
    HTTP_FOREIGN, /* this is not HTTP, or no longer; nothing more comes */
};

/* Starts zeroed, but for `responses`. */
struct http_stream {
    uint64_t number; /* a length as it is read, and then what is left of it */
    uint16_t status;
    uint8_t state, column, header;
    /* An enum http_method. A request's is set by its HTTP_LINE. For a response, the caller sets
     * that of its request at its HTTP_LINE. */
    uint8_t method;
    bool responses, has_length, has_coding, chunked;
};

/* With no `start`, they passed unseen, which only a body may. */
struct http_bytes {
    const unsigned char *start;
    size_t count;
};

/* Takes bytes up to the next event. A request's method and path go to `draft`, which is whole at
 * its HTTP_LINE; responses need none. An interim response, such as 100, has no HTTP_END. */
enum http_event http_next(struct http_stream *stream, struct http_bytes *bytes,
                          struct name_draft *draft);

/* The three below are short cuts through what http_next would do with the usual message. The first
 * two take a whole head, and so stand for HTTP_LINE and HTTP_HEAD_END; or they take no bytes, and
 * leave the draft meaningless. */
bool http_take_request_head(struct http_stream *stream, struct http_bytes *bytes,
                            struct name_draft *draft);
bool http_take_response_head(struct http_stream *stream, struct http_bytes *bytes,
                             enum http_method method);

enum http_rest {
    HTTP_REST_OTHER, /* nothing was taken */
    HTTP_REST_COMING,
    HTTP_REST_WHOLE, /* which stands for HTTP_END */
};

/* Takes `count` bytes, which may be none, if all lie in a body of known length. */
enum http_rest http_take_body(struct http_stream *stream, size_t count);

/* Whether the next byte would be a message's first. */
bool http_is_between_messages(const struct http_stream *stream);
