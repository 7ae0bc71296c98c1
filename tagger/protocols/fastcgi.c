#include "tagger/protocols/fastcgi.h"

#include <string.h>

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
        stream->padding = byte;
        stream->to_skip = (uint32_t)stream->length + byte;
        break;
    default:
        break;
    }
}

bool fastcgi_may_begin_with(const unsigned char *bytes, size_t count) {
    return count >= 2 && bytes[0] == PROTOCOL_VERSION && bytes[1] == FASTCGI_BEGIN_REQUEST;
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

struct fastcgi_bytes fastcgi_content(const struct fastcgi_stream *stream,
                                     const struct fastcgi_bytes *bytes) {
    size_t left = stream->header_bytes || stream->to_skip <= stream->padding
                      ? 0
                      : stream->to_skip - stream->padding;
    return (struct fastcgi_bytes){bytes->start, left < bytes->count ? left : bytes->count, 0};
}

/* The parts of a parameter, in order. */
enum { NAME_LENGTH, VALUE_LENGTH, NAME, VALUE };

static const char script_keys[][16] = {"SCRIPT_FILENAME", "SCRIPT_NAME"};

/* Which of the keys the present name is, from 1; or 0. */
static uint8_t key_found(const struct fastcgi_script *script) {
    return script->ruled_out == 2 ? 1 : script->ruled_out == 1 ? 2 : 0;
}

/* A length is one byte, or four with the top bit set. True after its last. */
static bool take_length(struct fastcgi_script *script, unsigned char byte) {
    uint32_t *length = &script->lengths[script->part];
    *length = script->at ? *length << 8 | byte : byte & 0x7fU;
    return ++script->at == 4 || (script->at == 1 && byte < 0x80);
}

static bool take_name(struct fastcgi_script *script, unsigned char byte) {
    for (unsigned i = 0; i < 2; i++)
        if (script->lengths[0] != strlen(script_keys[i]) ||
            byte != (unsigned char)script_keys[i][script->at])
            script->ruled_out |= (uint8_t)(1 << i);
    return ++script->at == script->lengths[0];
}

static bool take_value(struct fastcgi_script *script, unsigned char byte) {
    if (!script->at && key_found(script) && key_found(script) >= script->found) {
        script->found = key_found(script);
        name_draft_begin(&script->draft);
        if (byte != '/') name_draft_add(&script->draft, '/');
    }
    if (script->found && key_found(script) == script->found) name_draft_add(&script->draft, byte);
    return ++script->at == script->lengths[1];
}

void fastcgi_take_params(struct fastcgi_script *script, struct fastcgi_bytes content) {
    for (size_t i = 0; i < content.count; i++) {
        unsigned char byte = content.start[i];
        bool ends = script->part < NAME    ? take_length(script, byte)
                    : script->part == NAME ? take_name(script, byte)
                                           : take_value(script, byte);
        if (!ends) continue;
        script->at = 0;
        do script->part = (script->part + 1U) & 3;
        while (script->part >= NAME && !script->lengths[script->part - NAME]);
        if (script->part == NAME_LENGTH) script->ruled_out = 0;
    }
}
