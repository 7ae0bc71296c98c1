#include "tagger/protocols/http.h"

#include "tagger/cpu/cpu.h"

#include <string.h>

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

enum { METHOD_MAX = 20, NO_MATCH = UINT8_MAX };

/* No length is so large, and more digits than this would overflow. */
#define LENGTH_MAX (UINT64_C(1) << 59)

static const char headers[][20] = {"content-length:", "transfer-encoding:"};

static enum http_event go(struct http_stream *stream, enum state state) {
    stream->state = (uint8_t)state;
    stream->column = 0;
    return state == FOREIGN ? HTTP_FOREIGN : HTTP_NOTHING;
}

static bool is_digit(unsigned char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_blank(unsigned char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

/* Gives the enum http_method that the draft holds. */
ALWAYS_INLINE uint8_t end_method(struct name_draft *draft) {
    name_draft_end_method(draft);
    return name_draft_is(draft, "HEAD")      ? HTTP_HEAD
           : name_draft_is(draft, "CONNECT") ? HTTP_CONNECT
                                             : HTTP_OTHER_METHOD;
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

static enum state body_of_response(const struct http_stream *stream) {
    unsigned status = stream->status;
    if (status == 101 || (stream->method == HTTP_CONNECT && status / 100 == 2)) return SWITCHING;
    if (status / 100 == 1) return BETWEEN;
    if (stream->method == HTTP_HEAD || status == 204 || status == 304) return BODY;
    if (stream->chunked) return CHUNK_SIZE;
    return stream->has_length && !stream->has_coding ? BODY : UNTIL_CLOSE;
}

static enum http_event end_head(struct http_stream *stream) {
    bool bodiless = stream->responses &&
                    (stream->method == HTTP_HEAD || stream->status == 204 || stream->status == 304);
    if (bodiless || stream->has_coding) stream->number = 0;
    go(stream, stream->responses ? body_of_response(stream) : stream->chunked ? CHUNK_SIZE : BODY);
    return HTTP_HEAD_END;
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

static void skip(struct http_bytes *bytes, size_t count) {
    if (bytes->start) bytes->start += count;
    bytes->count -= count;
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

/* The three functions below take whole lines of the usual shape, as take_byte would in many more
 * steps. They leave any other line to it, and one that is cut off. */

static bool is_version(const unsigned char *text) {
    return memcmp(text, "HTTP/1.", 7) == 0 && is_digit(text[7]);
}

static bool take_status_line(struct http_stream *stream, struct http_bytes *bytes) {
    enum { STATUS_AT = sizeof "HTTP/1.1", REST_AT = STATUS_AT + 3 };
    const unsigned char *line = bytes->start, *status = line + STATUS_AT;
    if (UNLIKELY(bytes->count <= REST_AT || !is_version(line) || status[-1] != ' ' ||
                 !is_digit(status[0]) || !is_digit(status[1]) || !is_digit(status[2])))
        return false;
    const unsigned char *end = memchr(line + REST_AT, '\n', bytes->count - REST_AT);
    if (UNLIKELY(!end)) return false;
    *stream = (struct http_stream){
        .state = HEADER_START,
        .status = (uint16_t)((status[0] - '0') * 100 + (status[1] - '0') * 10 + status[2] - '0'),
        .responses = true};
    skip(bytes, (size_t)(end + 1 - line));
    return true;
}

static bool take_request_line(struct http_stream *stream, struct http_bytes *bytes,
                              struct name_draft *draft) {
    enum { TAIL = sizeof " HTTP/1.1\r\n" - 1 };
    const unsigned char *line = bytes->start;
    if (UNLIKELY(bytes->count < sizeof "GET /" - 1 + TAIL)) return false;
    size_t method = 3;
    if (UNLIKELY(memcmp(line, "GET ", 4) != 0))
        for (method = 0; method < 8 && line[method] >= 'A' && line[method] <= 'Z';) method++;
    const unsigned char *target = line + method + 1, *at = target;
    const unsigned char *last = line + bytes->count - TAIL;
    if (UNLIKELY(!method || line[method] != ' ' || target >= last)) return false;
    memcpy(draft->text, line, 8);
    size_t length = method;
    for (; at != last && *at > '#' && *at != '?' && length < NAME_DRAFT_BYTES; at++)
        draft->text[length++] = (char)*at;
    bool has_query = *at == '?';
    while (has_query && at != last && *at > ' ') at++;
    if (UNLIKELY(at == target || *at != ' ' || !is_version(at + 1) ||
                 memcmp(at + TAIL - 2, "\r\n", 2) != 0))
        return false;
    name_draft_begin(draft);
    draft->length = (uint8_t)method;
    *stream = (struct http_stream){.state = HEADER_START, .method = end_method(draft)};
    draft->length = (uint8_t)length;
    skip(bytes, (size_t)(at + TAIL - line));
    return true;
}

/* Gives where the line ends; NULL unless it is a plain length. */
static const unsigned char *take_length_line(struct http_stream *stream, const unsigned char *line,
                                             const unsigned char *end) {
    static const char name[] = "content-length: ";
    unsigned char differs = 0;
    for (size_t i = 0; i < sizeof name - 1; i++)
        differs |= (unsigned char)((line[i] | (name[i] >= 'a' ? 0x20 : 0)) ^ name[i]);
    if (differs) return NULL;
    uint64_t number = 0;
    const unsigned char *at = line + sizeof name - 1;
    for (; end - at > 2 && is_digit(*at) && number < LENGTH_MAX; at++)
        number = number * 10 + (unsigned)(*at - '0');
    if (memcmp(at, "\r\n", 2) != 0) return NULL;
    stream->has_length = true;
    stream->number = number;
    return at + 1;
}

/* Most headers are told from the two that matter by their first letter and where their colon is.
 * True if the head's blank line was taken too. */
static bool take_headers(struct http_stream *stream, struct http_bytes *bytes) {
    enum {
        LENGTH_COLON = sizeof "content-length" - 1,
        CODING_COLON = sizeof "transfer-encoding" - 1
    };
    const unsigned char *line = bytes->start, *end = line + bytes->count;
    while (end - line > CODING_COLON && *line > ' ') {
        unsigned char first = *line | 0x20;
        const unsigned char *line_end = NULL;
        if (UNLIKELY((first == 'c') & (line[LENGTH_COLON] == ':')))
            line_end = take_length_line(stream, line, end);
        else if (LIKELY((first != 't') | (line[CODING_COLON] != ':')))
            line_end = memchr(line, '\n', (size_t)(end - line));
        if (UNLIKELY(!line_end)) break;
        line = line_end + 1;
    }
    bool is_blank_line = end - line >= 2 && memcmp(line, "\r\n", 2) == 0;
    skip(bytes, (size_t)(line - bytes->start) + (is_blank_line ? 2 : 0));
    return is_blank_line;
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

/* Takes a byte, or the rest of a line that needs no look. */
__attribute__((noinline)) static enum http_event
take_slowly(struct http_stream *stream, struct http_bytes *bytes, struct name_draft *draft) {
    enum { SKIPPED = 1 << LINE_REST | 1 << HEADER_REST | 1 << CHUNK_REST | 1 << TRAILER_REST };
    if (SKIPPED >> stream->state & 1) return skip_line(stream, bytes);
    bytes->count--;
    return take_byte(stream, *bytes->start++, draft);
}

enum http_event http_next(struct http_stream *stream, struct http_bytes *bytes,
                          struct name_draft *draft) {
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
        } else if (state == HEADER_START && LIKELY(take_headers(stream, bytes))) {
            event = end_head(stream);
        } else if (state == BETWEEN &&
                   LIKELY(stream->responses ? take_status_line(stream, bytes)
                                            : take_request_line(stream, bytes, draft))) {
            event = HTTP_LINE;
        } else if (bytes->count) {
            event = take_slowly(stream, bytes, draft);
        }
    }
    return event;
}

bool http_is_between_messages(const struct http_stream *stream) {
    return stream->state == BETWEEN;
}
