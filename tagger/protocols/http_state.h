/* What http.c, which reads any bytes, shares with http_head.c, which reads the usual heads. */
#pragma once

#include "tagger/cpu/cpu.h"
#include "tagger/protocols/http.h"

enum state {
    BETWEEN,
    METHOD,
    TARGET,
    VERSION,
    STATUS,
    LINE_REST,
    HEADER_START,
    HEADER_NAME,
    LENGTH_VALUE,
    CODING_VALUE,
    HEADER_REST,
    CHUNK_SIZE,
    CHUNK_REST,
    TRAILER_START,
    TRAILER_REST,
    /* These take no single bytes. */
    BODY,
    CHUNK,
    UNTIL_CLOSE,
    SWITCHING,
    FOREIGN,
};

/* No length is so large, and more digits than this would overflow. */
#define LENGTH_MAX (UINT64_C(1) << 59)

static inline enum http_event go(struct http_stream *stream, enum state state) {
    stream->state = (uint8_t)state;
    stream->column = 0;
    return state == FOREIGN ? HTTP_FOREIGN : HTTP_NOTHING;
}

static inline bool is_digit(unsigned char byte) {
    return byte >= '0' && byte <= '9';
}

static inline void skip(struct http_bytes *bytes, size_t count) {
    bytes->start += bytes->start ? count : 0;
    bytes->count -= count;
}

/* Gives the enum http_method that the draft holds. */
ALWAYS_INLINE uint8_t end_method(struct name_draft *draft) {
    name_draft_end_method(draft);
    return name_draft_is(draft, "HEAD")      ? HTTP_HEAD
           : name_draft_is(draft, "CONNECT") ? HTTP_CONNECT
                                             : HTTP_OTHER_METHOD;
}

static inline enum state body_of_response(const struct http_stream *stream, bool bodiless) {
    unsigned status = stream->status;
    if (UNLIKELY(status == 101 || (stream->method == HTTP_CONNECT && status / 100 == 2)))
        return SWITCHING;
    if (UNLIKELY(status / 100 == 1)) return BETWEEN;
    if (UNLIKELY(bodiless)) return BODY;
    if (UNLIKELY(stream->chunked)) return CHUNK_SIZE;
    return LIKELY(stream->has_length && !stream->has_coding) ? BODY : UNTIL_CLOSE;
}

static inline enum http_event end_head(struct http_stream *stream) {
    bool bodiless = stream->responses &&
                    (stream->method == HTTP_HEAD || stream->status == 204 || stream->status == 304);
    if (UNLIKELY(bodiless || stream->has_coding)) stream->number = 0;
    go(stream, stream->responses ? body_of_response(stream, bodiless)
               : stream->chunked ? CHUNK_SIZE
                                 : BODY);
    return HTTP_HEAD_END;
}
