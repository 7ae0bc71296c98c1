#include "tagger/protocols/http.h"

#include "tagger/protocols/http_state.h"

#include <string.h>

enum { METHOD_MAX = 20, NO_MATCH = UINT8_MAX };

static const char headers[][20] = {"content-length:", "transfer-encoding:"};

static bool is_blank(unsigned char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static enum http_event take_method(struct http_stream *stream, unsigned char byte,
                                   struct name_draft *draft) {
    if (byte == ' ' && stream->column) {
        stream->method = end_method(draft);
        return go(stream, TARGET);
    }
    bool fits = (byte >= 'A' && byte <= 'Z') || byte == '-' || byte == '_';
    if (!fits || stream->column++ == METHOD_MAX) return go(stream, FOREIGN);
    name_draft_add(draft, byte);
    return HTTP_NOTHING;
}

/* "HTTP/1.x", and then the end of a request's line, or the space before a status. */
static enum http_event take_version(struct http_stream *stream, unsigned char byte) {
    static const char prefix[] = "HTTP/1.";
    unsigned column = stream->column;
    if (column < sizeof prefix) {
        stream->column++;
        bool fits =
            column < sizeof prefix - 1 ? byte == (unsigned char)prefix[column] : is_digit(byte);
        return fits ? HTTP_NOTHING : go(stream, FOREIGN);
    }
    if (stream->responses) return go(stream, byte == ' ' ? STATUS : FOREIGN);
    if (is_blank(byte)) return HTTP_NOTHING;
    return go(stream, byte == '\n' ? HEADER_START : FOREIGN) ?: HTTP_LINE;
}

static enum http_event take_status(struct http_stream *stream, unsigned char byte) {
    if (!is_digit(byte)) return go(stream, FOREIGN);
    stream->status = (uint16_t)(stream->status * 10 + byte - '0');
    return ++stream->column < 3 ? HTTP_NOTHING : go(stream, LINE_REST);
}

static enum http_event take_header_name(struct http_stream *stream, unsigned char byte) {
    unsigned char small = byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
    if (stream->state == HEADER_START) {
        if (byte == '\r') return HTTP_NOTHING;
        if (byte == '\n') return end_head(stream);
        stream->header = small == 't';
        stream->state = HEADER_NAME;
    }
    if (small != (unsigned char)headers[stream->header][stream->column++])
        return go(stream, byte == '\n' ? HEADER_START : HEADER_REST);
    if (byte != ':') return HTTP_NOTHING;
    if (stream->header) {
        stream->has_coding = true;
        return go(stream, CODING_VALUE);
    }
    stream->has_length = true;
    stream->number = 0;
    return go(stream, LENGTH_VALUE);
}

static enum http_event take_length(struct http_stream *stream, unsigned char byte) {
    if (byte == '\n') return go(stream, HEADER_START);
    if (byte == ',') return go(stream, HEADER_REST); /* a list repeats one value */
    if (is_blank(byte)) return HTTP_NOTHING;
    if (!is_digit(byte) || stream->number >= LENGTH_MAX) return go(stream, FOREIGN);
    stream->number = stream->number * 10 + (unsigned)(byte - '0');
    return HTTP_NOTHING;
}

/* Only the last coding of the list says how the body ends. */
static enum http_event take_coding(struct http_stream *stream, unsigned char byte) {
    static const char word[] = "chunked";
    if (byte == '\n') {
        stream->chunked = stream->column == sizeof word - 1;
        return go(stream, HEADER_START);
    }
    if (byte == ',') return go(stream, CODING_VALUE);
    if (is_blank(byte)) return HTTP_NOTHING;
    bool fits = stream->column < sizeof word - 1 && (byte | 0x20) == word[stream->column];
    stream->column = fits ? stream->column + 1 : NO_MATCH;
    return HTTP_NOTHING;
}

static enum http_event end_chunk_line(struct http_stream *stream) {
    return go(stream, stream->number ? CHUNK : TRAILER_START);
}

static enum http_event take_chunk_size(struct http_stream *stream, unsigned char byte) {
    unsigned letter = (unsigned)(byte | 0x20) - 'a';
    if (is_digit(byte) || letter < 6) {
        if (stream->number >= LENGTH_MAX) return go(stream, FOREIGN);
        stream->number = stream->number << 4 | (is_digit(byte) ? byte & 15U : letter + 10);
        stream->column = 1;
        return HTTP_NOTHING;
    }
    /* Before the digits comes the line end of the chunk before. */
    if (!stream->column) return byte == '\r' || byte == '\n' ? HTTP_NOTHING : go(stream, FOREIGN);
    return byte == '\n' ? end_chunk_line(stream) : go(stream, CHUNK_REST);
}

static enum http_event take_byte(struct http_stream *stream, unsigned char byte,
                                 struct name_draft *draft) {
    switch (stream->state) {
    case BETWEEN:
        if (byte == '\r' || byte == '\n') return HTTP_NOTHING;
        *stream = (struct http_stream){.state = stream->responses ? VERSION : METHOD,
                                       .responses = stream->responses};
        if (stream->responses) return take_version(stream, byte);
        name_draft_begin(draft);
        return take_method(stream, byte, draft);
    case METHOD:
        return take_method(stream, byte, draft);
    case TARGET:
        if (byte <= ' ') return go(stream, byte == ' ' && stream->column ? VERSION : FOREIGN);
        stream->column = 1;
        name_draft_add(draft, byte);
        return HTTP_NOTHING;
    case VERSION:
        return take_version(stream, byte);
    case STATUS:
        return take_status(stream, byte);
    case LENGTH_VALUE:
        return take_length(stream, byte);
    case CODING_VALUE:
        return take_coding(stream, byte);
    case CHUNK_SIZE:
        return take_chunk_size(stream, byte);
    case TRAILER_START:
        return byte == '\r' ? HTTP_NOTHING : go(stream, byte == '\n' ? BODY : TRAILER_REST);
    default:
        return take_header_name(stream, byte);
    }
}

static enum http_event skip_line(struct http_stream *stream, struct http_bytes *bytes) {
    const unsigned char *end = memchr(bytes->start, '\n', bytes->count);
    skip(bytes, end ? (size_t)(end - bytes->start) + 1 : bytes->count);
    enum state state = stream->state;
    if (!end) return HTTP_NOTHING;
    if (state == CHUNK_REST) return end_chunk_line(stream);
    go(stream, state == TRAILER_REST ? TRAILER_START : HEADER_START);
    return state == LINE_REST ? HTTP_LINE : HTTP_NOTHING;
}

static enum http_event skip_body(struct http_stream *stream, struct http_bytes *bytes) {
    enum state state = stream->state;
    if (state == SWITCHING) {
        go(stream, FOREIGN);
        return HTTP_SWITCH;
    }
    bool counted = state == BODY || state == CHUNK;
    size_t count = counted && stream->number < bytes->count ? stream->number : bytes->count;
    skip(bytes, count);
    if (!counted || (stream->number -= count)) return HTTP_NOTHING;
    go(stream, state == BODY ? BETWEEN : CHUNK_SIZE);
    return state == BODY ? HTTP_END : HTTP_NOTHING;
}

enum http_event http_next(struct http_stream *stream, struct http_bytes *bytes,
                          struct name_draft *draft) {
    enum { SKIPPED = 1 << LINE_REST | 1 << HEADER_REST | 1 << CHUNK_REST | 1 << TRAILER_REST };
    enum http_event event = HTTP_NOTHING;
    while (!event) {
        enum state state = stream->state;
        if (state >= BODY) {
            event = skip_body(stream, bytes);
            if (!bytes->count) break;
        } else if (!bytes->count) {
            break;
        } else if (UNLIKELY(!bytes->start)) {
            event = go(stream, FOREIGN);
        } else if (SKIPPED >> state & 1) {
            event = skip_line(stream, bytes);
        } else {
            bytes->count--;
            event = take_byte(stream, *bytes->start++, draft);
        }
    }
    return event;
}

enum http_rest http_take_body(struct http_stream *stream, size_t count) {
    if (UNLIKELY(stream->state != BODY || count > stream->number)) return HTTP_REST_OTHER;
    if ((stream->number -= count)) return HTTP_REST_COMING;
    go(stream, BETWEEN);
    return HTTP_REST_WHOLE;
}

bool http_is_between_messages(const struct http_stream *stream) {
    return stream->state == BETWEEN;
}
