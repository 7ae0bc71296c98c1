/* Writing JSON lines with no malloc and no stdio, so that a signal handler can. Commas are
 * supplied. Lines gather in a buffer, and reach the sink whole. */
#pragma once

#include "tagger/base/text.h"

struct line_sink {
    bool (*write)(void *context, const char *lines, size_t length);
    void *context;
};

struct lines {
    struct line_sink sink;
    struct region memory;
    struct text text;
    size_t line_start;
    bool failed;
};

void lines_open(struct lines *lines, struct line_sink sink);
void lines_close(struct lines *lines);

/* Passes on the buffered lines. False if any line was lost since the last flush. */
bool lines_flush(struct lines *lines);
void lines_discard(struct lines *lines);

void line_begin(struct lines *lines, const char *kind);
void line_end(struct lines *lines);

/* `key` is NULL inside an array. A string ends at its terminator or after `most` bytes. */
void put_number(struct lines *lines, const char *key, int64_t number);
void put_boolean(struct lines *lines, const char *key, bool value);
void put_text(struct lines *lines, const char *key, const char *string, size_t most);
/* A value that is JSON already, inside an array. */
void put_json(struct lines *lines, const char *json, size_t length);
void put_begin_object(struct lines *lines, const char *key);
void put_end_object(struct lines *lines);
void put_begin_array(struct lines *lines, const char *key);
void put_end_array(struct lines *lines);

#define PUT_STRING(lines, key, string) put_text(lines, key, string, SIZE_MAX)
#define PUT_FIELD(lines, key, array) put_text(lines, key, array, sizeof(array))

/* A table of `rows` that goes on over as many lines as it needs. Each line carries one number. */
struct row_lines {
    struct lines *lines;
    const char *kind;
    const char *key;
    bool open;
};

/* Makes ready for a row. If that starts a line, `number` is its number. */
void row_lines_next(struct row_lines *table, int64_t number);
void row_lines_add(struct row_lines *table, int64_t number, const int64_t *columns, size_t count);
void row_lines_end(struct row_lines *table);
