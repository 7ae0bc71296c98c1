#include "preload/scripts/python/code.h"

#include "tagger/base/text.h"

/* Strings */

/* Python keeps each byte of a path that is not UTF-8 as one of these surrogates. */
static bool is_escaped_byte(uint32_t character) {
    return character >= 0xdc80 && character <= 0xdcff;
}

static void add_character(struct text *text, uint32_t character) {
    char bytes[4] = {(char)character};
    size_t length = 1;
    if (character >= 0x80 && !is_escaped_byte(character)) {
        length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
        for (size_t i = length; --i; character >>= 6) bytes[i] = (char)(0x80 | (character & 0x3f));
        bytes[0] = (char)(0xf00 >> length | character);
    }
    text_bytes(text, bytes, length);
}

static void copy_string(char to[SCRIPT_NAME_BYTES], const char *string) {
    enum { KIND_MASK = 7, COMPACT = 8, ASCII = 16 };
    const struct python_layout *layout = &python_layout;
    size_t length = *(const size_t *)(string + layout->object_size);
    uint32_t state = *(const uint32_t *)(string + layout->object_size + 16) >> layout->kind_bit;
    const void *characters = !(state & COMPACT) ? python_pointer(string, layout->compact_size)
                             : state & ASCII    ? string + layout->ascii_size
                                                : string + layout->compact_size;
    unsigned width = state & KIND_MASK;
    struct text text = text_in(to, SCRIPT_NAME_BYTES);
    for (size_t i = 0; width && i < length && !text.cut; i++)
        add_character(&text, width == 1   ? ((const uint8_t *)characters)[i]
                             : width == 2 ? ((const uint16_t *)characters)[i]
                                          : ((const uint32_t *)characters)[i]);
}

/* Lines. A program may give a code object any table, so no reading passes its end. */

struct line_table {
    const uint8_t *at, *end;
};

/* In 3.10 each pair of bytes is a length of bytecode, and how far its line is from the last. */
static int64_t line_in_pairs(struct line_table table, int64_t line, int64_t offset) {
    enum { NO_LINE = -128 };
    for (; table.end - table.at >= 2; table.at += 2) {
        int change = table.at[1] < 128 ? table.at[1] : table.at[1] - 256;
        if (change != NO_LINE) line += change;
        if ((offset -= table.at[0]) < 0) return change == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Six bits to a byte, the lowest first, and the sign in the lowest of all. */
static int64_t read_signed(struct line_table table) {
    uint64_t value = 0;
    for (unsigned shift = 0; table.at < table.end && shift < 36; shift += 6) {
        value |= (uint64_t)(*table.at & 0x3f) << shift;
        if (!(*table.at++ & 0x40)) break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11 only an entry's first byte has its top bit set. That byte holds the entry's form, and
 * how many two-byte instructions it covers, less one. */
static int64_t line_in_entries(struct line_table table, int64_t line, int64_t offset) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
    while (table.at < table.end) {
        unsigned first = *table.at++;
        if (!(first & 0x80)) continue;
        unsigned form = first >> 3 & 15;
        if (form > SAME_LINE && form != NO_LINE)
            line += form < NO_COLUMNS ? form - SAME_LINE : read_signed(table);
        if ((offset -= 2 * (int64_t)((first & 7) + 1)) < 0) return form == NO_LINE ? 0 : line;
    }
    return 0;
}

static uint32_t line_at(const char *code, int64_t offset) {
    const struct python_layout *layout = &python_layout;
    const char *bytes = python_pointer(code, layout->code_lines);
    struct line_table table = {.at = (const uint8_t *)bytes + layout->object_size + 16};
    table.end = table.at + *(const size_t *)(bytes + layout->object_size);
    int64_t line = *(const int *)(code + layout->code_first_line);
    if (offset >= 0)
        line = (layout->minor == 10 ? line_in_pairs : line_in_entries)(table, line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Frames */

/* Of the running instruction, in bytes; negative before the first. */
static int64_t offset_in(const char *frame, const char *code) {
    const struct python_layout *layout = &python_layout;
    if (layout->minor == 10) return 2 * (int64_t)(*(const int *)(frame + layout->frame_position));
    const char *bytecode = code + layout->code_size;
    if (layout->code_copies) {
        /* The array opens with its size. */
        size_t copy = 1 + (size_t)(*(const int32_t *)(frame + layout->frame_copy_index));
        bytecode =
            python_pointer(python_pointer(code, layout->code_copies), copy * sizeof bytecode);
    }
    return python_pointer(frame, layout->frame_position) - bytecode;
}

bool python_describe(const char *frame, const void *code_type, struct script_place *place) {
    const struct python_layout *layout = &python_layout;
    const char *code = python_code_of(frame);
    if (python_frame_is_marker(frame) || !code ||
        python_pointer(code, layout->object_size - sizeof(void *)) != code_type)
        return false;
    /* 3.11.0 releases a frame's code before it unlinks the frame. */
    if (layout->minor == 11 && *(const intptr_t *)code <= 0) return false;
    int64_t offset = offset_in(frame, code);
    if (layout->code_first_traceable &&
        offset < 2 * (int64_t)(*(const int *)(code + layout->code_first_traceable)))
        return false;
    copy_string(place->function, python_pointer(code, layout->code_name));
    copy_string(place->file, python_pointer(code, layout->code_file));
    place->line = line_at(code, offset);
    return true;
}
