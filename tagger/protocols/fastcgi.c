#include "tagger/protocols/fastcgi.h"

enum { PROTOCOL_VERSION = 1 };
enum { VERSION, TYPE, ID_HIGH, ID_LOW, LENGTH_HIGH, LENGTH_LOW, PADDING, RESERVED, HEADER_BYTES };

static void take_header_byte(struct fastcgi_stream *stream, unsigned char byte, uint64_t time) {
    switch (stream->header_bytes++) {
    case VERSION:
        /* Checked first, so that no byte of another protocol is ever stored. */
        stream->foreign = byte != PROTOCOL_VERSION;
        stream->began = time;
        break;
    case TYPE:
        stream->type = byte;
        break;
    case ID_HIGH:
    case ID_LOW:
        stream->id = (uint16_t)(stream->id << 8 | byte);
        break;
    case LENGTH_HIGH:
    case LENGTH_LOW:
        stream->length = (uint16_t)(stream->length << 8 | byte);
        break;
    case PADDING:
        stream->to_skip = (uint32_t)stream->length + byte;
        break;
    default:
        break;
    }
}

bool fastcgi_next(struct fastcgi_stream *stream, struct fastcgi_bytes *bytes,
                  struct fastcgi_header *header) {
    if (!stream->header_bytes) {
        size_t skipped = stream->to_skip < bytes->count ? stream->to_skip : bytes->count;
        stream->to_skip -= (uint32_t)skipped;
        bytes->start += skipped;
        bytes->count -= skipped;
    }
    while (bytes->count && !stream->foreign) {
        bytes->count--;
        take_header_byte(stream, *bytes->start++, bytes->time);
        if (stream->header_bytes < HEADER_BYTES) continue;
        stream->header_bytes = 0;
        *header = (struct fastcgi_header){stream->began, stream->id, stream->length, stream->type};
        return true;
    }
    return false;
}
