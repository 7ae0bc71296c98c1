/* Whole heads of the usual shape, 16 bytes at a step. After a system call the processor has
 * forgotten most of its branches, so this has few that depend on the text. */
#include "tagger/protocols/http_state.h"

#include <string.h>

enum {
    PIECE_BYTES = sizeof(byte_piece),
    /* From the line end before each header that matters, to its colon. */
    LENGTH_COLON = sizeof "content-length",
    CODING_COLON = sizeof "transfer-encoding",
    HEAD_LEAST = CODING_COLON + PIECE_BYTES,
};

ALWAYS_INLINE byte_piece piece_at(const void *bytes) {
    byte_piece piece;
    memcpy(&piece, bytes, sizeof piece);
    return piece;
}

/* Whether a piece reads as `small` does, in any letter case. */
ALWAYS_INLINE bool piece_is(const unsigned char *bytes, const char *small) {
    byte_piece letters = (byte_piece)(piece_at(small) >= 'a') & 0x20;
    return !cpu_piece_bits((piece_at(bytes) | letters) != piece_at(small));
}

ALWAYS_INLINE bool is_version(const unsigned char *text) {
    uint64_t word, prefix;
    memcpy(&word, text, sizeof word);
    memcpy(&prefix, "HTTP/1.0", sizeof prefix);
    /* The digit is the word's highest byte. */
    word -= prefix;
    return (word << 8 | word >> 56) <= 9;
}

/* A bit for each byte of a piece that starts a line with a control character, as the blank one
 * does, or is a colon where a header that matters would have its own. */
ALWAYS_INLINE unsigned marks_at(const unsigned char *at) {
    byte_piece piece = piece_at(at);
    return cpu_piece_bits(((piece <= '\r') & (piece_at(at - 1) == '\n')) |
                          ((piece == ':') & ((piece_at(at - LENGTH_COLON) == '\n') |
                                             (piece_at(at - CODING_COLON) == '\n'))));
}

/* The first such byte from `at` on, which is not past the end; or NULL. */
ALWAYS_INLINE const unsigned char *find_mark(const unsigned char *at, const unsigned char *end) {
    const unsigned char *last = end - PIECE_BYTES;
    unsigned marks = 0;
    while (at < last && !(marks = marks_at(at))) at += PIECE_BYTES;
    if (!marks) marks = marks_at(last) >> (at - last);
    return marks ? at + __builtin_ctz(marks) : NULL;
}

/* These two give the next line, or NULL. */
ALWAYS_INLINE const unsigned char *
take_whole_length(struct http_stream *stream, const unsigned char *at, const unsigned char *end) {
    uint64_t number = 0;
    if (UNLIKELY(end - at < 3 || *at++ != ' ')) return NULL;
    for (; end - at > 2 && is_digit(*at) && number < LENGTH_MAX; at++)
        number = number * 10 + (unsigned)(*at - '0');
    stream->has_length = true;
    stream->number = number;
    return LIKELY(memcmp(at, "\r\n", 2) == 0) ? at + 2 : NULL;
}

ALWAYS_INLINE const unsigned char *
take_whole_coding(struct http_stream *stream, const unsigned char *at, const unsigned char *end) {
    static const char value[] = " chunked\r\n";
    enum { VALUE_BYTES = sizeof value - 1 };
    if (end - at < VALUE_BYTES || memcmp(at, value, VALUE_BYTES) != 0) return NULL;
    stream->has_coding = stream->chunked = true;
    return at + VALUE_BYTES;
}

/* Takes the head into `stream`, if its headers are usual. `head` has what its first line said, and
 * `line` is its second, at least 14 bytes in. */
ALWAYS_INLINE bool take_headers(struct http_stream *stream, struct http_stream head,
                                struct http_bytes *bytes, const unsigned char *line) {
    const unsigned char *end = bytes->start + bytes->count;
    /* Marks are sought only where there is room to look back, and none can lie before that. */
    const unsigned char *at = line + 4;
    if (UNLIKELY(at > end || (line[0] <= ' ') | (line[1] <= ' ') | (line[2] <= ' '))) return false;
    while (LIKELY(at && (at = find_mark(at, end))) && *at == ':') {
        if (LIKELY(piece_is(at - LENGTH_COLON, "\ncontent-length:")))
            at = take_whole_length(&head, at + 1, end);
        else if (piece_is(at - CODING_COLON, "\ntransfer-encodi") &&
                 piece_is(at + 1 - PIECE_BYTES, "ansfer-encoding:"))
            at = take_whole_coding(&head, at + 1, end);
        else
            at++;
    }
    if (UNLIKELY(!at || end - at < 2 || memcmp(at, "\r\n", 2) != 0)) return false;
    end_head(&head);
    *stream = head;
    *bytes = (struct http_bytes){at + 2, (size_t)(end - at) - 2};
    return true;
}

ALWAYS_INLINE bool may_hold_head(const struct http_stream *stream, const struct http_bytes *bytes) {
    return LIKELY(stream->state == BETWEEN) && LIKELY(bytes->start) &&
           LIKELY(bytes->count >= HEAD_LEAST);
}

bool http_take_response_head(struct http_stream *stream, struct http_bytes *bytes,
                             enum http_method method) {
    enum {
        STATUS_AT = sizeof "HTTP/1.1",
        REST_AT = STATUS_AT + 3,
        LAST_AT = HEAD_LEAST - PIECE_BYTES
    };
    if (!may_hold_head(stream, bytes)) return false;
    const unsigned char *line = bytes->start, *status = line + STATUS_AT;
    unsigned ends = cpu_piece_bits(piece_at(line + REST_AT) == '\n');
    if (UNLIKELY(!ends)) /* a long reason */
        ends = cpu_piece_bits(piece_at(line + LAST_AT) == '\n') << (LAST_AT - REST_AT);
    if (UNLIKELY(!is_version(line) || status[-1] != ' ' || !is_digit(status[0]) ||
                 !is_digit(status[1]) || !is_digit(status[2]) || !ends || ends & 1))
        return false;
    struct http_stream head = {
        .status = (uint16_t)((status[0] - '0') * 100 + (status[1] - '0') * 10 + status[2] - '0'),
        .method = (uint8_t)method,
        .responses = true};
    return take_headers(stream, head, bytes, line + REST_AT + __builtin_ctz(ends) + 1);
}

/* Copies the path to the draft, and gives where it stops; NULL if it is too long to tell. */
ALWAYS_INLINE const unsigned char *take_path(struct name_draft *draft, const unsigned char *at,
                                             const unsigned char *end) {
    for (size_t length = draft->length;
         LIKELY(end - at >= PIECE_BYTES && length + PIECE_BYTES <= NAME_DRAFT_BYTES);
         at += PIECE_BYTES, length += PIECE_BYTES) {
        byte_piece piece = piece_at(at);
        memcpy(draft->text + length, &piece, sizeof piece);
        unsigned stops = cpu_piece_bits((piece <= '#') | (piece == '?'));
        if (UNLIKELY(!stops)) continue;
        draft->length = (uint8_t)(length + (size_t)__builtin_ctz(stops));
        return at + __builtin_ctz(stops);
    }
    return NULL;
}

bool http_take_request_head(struct http_stream *stream, struct http_bytes *bytes,
                            struct name_draft *draft) {
    enum { TAIL = sizeof " HTTP/1.1\r\n" - 1, METHOD_BYTES = 8 };
    if (!may_hold_head(stream, bytes)) return false;
    const unsigned char *line = bytes->start, *end = line + bytes->count;
    byte_piece first = piece_at(line);
    int method = __builtin_ctz(cpu_piece_bits(first - 'A' > 'Z' - 'A') | 1U << METHOD_BYTES);
    if (UNLIKELY(!method || line[method] != ' ')) return false;
    name_draft_begin(draft);
    memcpy(draft->text, line, METHOD_BYTES);
    draft->length = (uint8_t)method;
    struct http_stream head = {.method = end_method(draft)};
    const unsigned char *target = line + method + 1, *at = take_path(draft, target, end);
    if (UNLIKELY(!at)) return false;
    if (UNLIKELY(*at == '?'))
        while (at != end && *at > ' ') at++;
    if (UNLIKELY(at == target || end - at < TAIL || *at != ' ' || !is_version(at + 1) ||
                 memcmp(at + TAIL - 2, "\r\n", 2) != 0))
        return false;
    return take_headers(stream, head, bytes, at + TAIL);
}
