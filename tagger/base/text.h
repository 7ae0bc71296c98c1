/* Building text where stdio may not be used: no malloc, no locale, safe in a signal handler.
 * What doesn't fit is dropped, and `cut` says so. */
#pragma once

#include "tagger/base/region.h"

#include <string.h>

struct text {
    char *start;
    size_t length;
    size_t room;           /* one more byte is kept for the terminator */
    struct region *region; /* grows the text, if set */
    bool cut;
};

#define TEXT_IN(array) text_in(array, sizeof(array))

static inline struct text text_in(char *buffer, size_t size) {
    buffer[0] = '\0';
    return (struct text){.start = buffer, .room = size - 1};
}

bool text_grow(struct text *text, size_t more);

ALWAYS_INLINE bool text_reserve(struct text *text, size_t more) {
    return LIKELY(more <= text->room - text->length) || text_grow(text, more);
}

void text_bytes(struct text *text, const char *bytes, size_t length);

ALWAYS_INLINE void text_add(struct text *text, const char *string) {
    text_bytes(text, string, strlen(string));
}

void text_number(struct text *text, int64_t number);
/* In small letters, with no "0x". */
void text_hex_number(struct text *text, uint64_t number);
void text_hex(struct text *text, const unsigned char *bytes, size_t length);

enum { NUMBER_MAX_DIGITS = 20 };

/* Writes at most NUMBER_MAX_DIGITS bytes, with no terminator, and gives the digits' end. It may
 * put zero bytes after that. */
char *digits_of(char *to, int64_t number);

/* Copies as much as fits, with a terminator. */
void text_copy(char *to, size_t size, const char *string);

/* What follows the last slash. */
const char *base_name(const char *path);

/* Makes "libz" of "libz.so.1". */
void cut_library_suffix(char *name);

/* Shell globs, by bytes: *, ?, [a-z], [!a-z] and backslash. fnmatch may allocate. */
bool glob_matches(const char *glob, const char *string);
