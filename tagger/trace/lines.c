#include "tagger/trace/lines.h"

enum { BUFFER_MAX = 64 << 20, FLUSH_AT = 64 << 10 };

void lines_open(struct lines *lines, struct line_sink sink) {
    *lines = (struct lines){.sink = sink, .memory = REGION(BUFFER_MAX)};
    lines->text.region = &lines->memory;
}

void lines_close(struct lines *lines) {
    region_close(&lines->memory);
}

static void pass_on(struct lines *lines) {
    struct text *text = &lines->text;
    /* Once a line is lost, later ones are dropped too, since they may refer to it. */
    lines->failed |= text->cut;
    if (text->length && !lines->failed)
        lines->failed = !lines->sink.write(lines->sink.context, text->start, text->length);
    text->length = 0;
    text->cut = false;
}

bool lines_flush(struct lines *lines) {
    pass_on(lines);
    bool whole = !lines->failed;
    lines->failed = false;
    return whole;
}

void lines_discard(struct lines *lines) {
    lines->text = (struct text){.region = &lines->memory};
    lines->failed = false;
}

void line_begin(struct lines *lines, const char *kind) {
    lines->line_start = lines->text.length;
    text_add(&lines->text, "{");
    PUT_STRING(lines, "kind", kind);
}

void line_end(struct lines *lines) {
    text_add(&lines->text, "}\n");
    if (lines->text.length >= FLUSH_AT) pass_on(lines);
}

static void begin_value(struct text *text, const char *key) {
    if (text->length && !strchr("{[", text->start[text->length - 1])) text_add(text, ",");
    if (!key) return;
    text_add(text, "\"");
    text_add(text, key);
    text_add(text, "\":");
}

void put_number(struct lines *lines, const char *key, int64_t number) {
    begin_value(&lines->text, key);
    text_number(&lines->text, number);
}

void put_boolean(struct lines *lines, const char *key, bool value) {
    begin_value(&lines->text, key);
    text_add(&lines->text, value ? "true" : "false");
}

/* The length of the well-formed UTF-8 sequence of two bytes or more at `at`, or 0. */
static size_t sequence_length(const unsigned char *at, size_t left) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = (size_t)__builtin_clz(~((unsigned)*at << 24));
    if (length < 2 || length > 4 || length > left) return 0;
    uint32_t point = *at & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        point = point << 6 | (at[i] & 0x3f);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= least[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

void put_text(struct lines *lines, const char *key, const char *string, size_t most) {
    struct text *text = &lines->text;
    begin_value(text, key);
    text_add(text, "\"");
    const unsigned char *at = (const unsigned char *)string;
    for (size_t left = most == SIZE_MAX ? strlen(string) : strnlen(string, most); left;) {
        size_t length = *at < 0x80 ? 1 : sequence_length(at, left);
        if (!length) {
            text_add(text, "\\ufffd");
            length = 1;
        } else if (*at < ' ' || *at == 0x7f) {
            text_add(text, "\\u00");
            text_hex(text, at, 1);
        } else {
            if (*at == '"' || *at == '\\') text_add(text, "\\");
            text_bytes(text, (const char *)at, length);
        }
        at += length;
        left -= length;
    }
    text_add(text, "\"");
}

void put_json(struct lines *lines, const char *json, size_t length) {
    begin_value(&lines->text, NULL);
    text_bytes(&lines->text, json, length);
}

void put_begin_object(struct lines *lines, const char *key) {
    begin_value(&lines->text, key);
    text_add(&lines->text, "{");
}

void put_end_object(struct lines *lines) {
    text_add(&lines->text, "}");
}

void put_begin_array(struct lines *lines, const char *key) {
    begin_value(&lines->text, key);
    text_add(&lines->text, "[");
}

void put_end_array(struct lines *lines) {
    text_add(&lines->text, "]");
}

void row_lines_next(struct row_lines *table, int64_t number) {
    struct lines *lines = table->lines;
    if (table->open && lines->text.length - lines->line_start >= FLUSH_AT) row_lines_end(table);
    if (table->open) return;
    line_begin(lines, table->kind);
    put_number(lines, table->key, number);
    put_begin_array(lines, "rows");
    table->open = true;
}

/* Rows are nearly all of a large snapshot, and the program waits for it: so no calls per number. */
void row_lines_add(struct row_lines *table, int64_t number, const int64_t *columns, size_t count) {
    row_lines_next(table, number);
    struct text *text = &table->lines->text;
    if (!text_reserve(text, count * (NUMBER_MAX_DIGITS + 1) + 2) || text->cut) return;
    char *at = text->start + text->length;
    if (at[-1] != '[') *at++ = ',';
    for (size_t i = 0; i < count; i++) {
        *at++ = i ? ',' : '[';
        at = digits_of(at, columns[i]);
    }
    *at++ = ']';
    text->length = (size_t)(at - text->start);
}

void row_lines_end(struct row_lines *table) {
    if (!table->open) return;
    put_end_array(table->lines);
    line_end(table->lines);
    table->open = false;
}
