/* What following some bytes as HTTP gives, as a digest that is the same whichever way is taken. */
#pragma once

#include "tagger/base/tree.h"
#include "tagger/protocols/http.h"

struct http_way {
    bool responses, short_cuts;
    uint8_t method;       /* of the request that each response answers */
    unsigned whole_heads; /* how many a short cut has taken */
    void (*check_draft)(const struct name_draft *draft); /* or NULL */
};

/* Its place is left out, since a whole head has none for it. */
static inline uint64_t http_add_line(uint64_t digest, struct http_stream *stream,
                                     const struct name_draft *draft, const struct http_way *way) {
    if (way->responses) {
        stream->method = way->method;
        return digest_add(digest, stream->status);
    }
    if (way->check_draft) way->check_draft(draft);
    return digest_add_pair(digest, name_draft_digest(draft), stream->method);
}

/* Of the events, where they came, and the drafts of names; 0 if bytes were left untaken. */
static inline uint64_t http_events_of(const unsigned char *text, size_t length, size_t piece,
                                      struct http_way *way) {
    struct http_stream stream = {.responses = way->responses};
    struct name_draft draft;
    uint64_t digest = 1;
    for (size_t at = 0; at < length; at += piece) {
        size_t end = piece < length - at ? at + piece : length;
        struct http_bytes bytes = {text + at, end - at};
        if (way->short_cuts &&
            (way->responses ? http_take_response_head(&stream, &bytes, way->method)
                            : http_take_request_head(&stream, &bytes, &draft))) {
            digest = http_add_line(digest, &stream, &draft, way);
            digest = digest_add_pair(digest, HTTP_HEAD_END, end - bytes.count);
            way->whole_heads++;
        }
        enum http_rest rest =
            way->short_cuts ? http_take_body(&stream, bytes.count) : HTTP_REST_OTHER;
        if (rest == HTTP_REST_WHOLE) digest = digest_add_pair(digest, HTTP_END, end);
        if (rest) continue;
        for (enum http_event event; (event = http_next(&stream, &bytes, &draft));)
            digest = event == HTTP_LINE ? http_add_line(digest, &stream, &draft, way)
                                        : digest_add_pair(digest, event, end - bytes.count);
        if (bytes.count) return 0;
    }
    return digest;
}
