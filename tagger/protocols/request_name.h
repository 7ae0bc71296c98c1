/* Making a request's name from its method and path, or from its script. A name has no query, host
 * or credentials, and a segment that may be an id or a token becomes a star. Nothing here allocates
 * or locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NAME_DRAFT_BYTES = 124, REQUEST_NAME_BYTES = NAME_DRAFT_BYTES + 8 };

/* The text as it arrives, whose length stops at its query. It may hold ids, and past its length
 * anything, so it stays in private memory. */
struct name_draft {
    uint8_t length, method_length;
    bool ended, cut;
    char text[NAME_DRAFT_BYTES];
};

static inline void name_draft_begin(struct name_draft *draft) {
    draft->length = draft->method_length = 0;
    draft->ended = draft->cut = false;
}

static inline void name_draft_add(struct name_draft *draft, unsigned char byte) {
    if (draft->ended || (draft->ended = byte == '?' || byte == '#')) return;
    if (draft->length < NAME_DRAFT_BYTES)
        draft->text[draft->length++] = (char)byte;
    else
        draft->cut = true;
}

/* What has been added so far is the method, and the path follows. A script has no method. */
static inline void name_draft_end_method(struct name_draft *draft) {
    draft->method_length = draft->length;
}

static inline bool name_draft_is(const struct name_draft *draft, const char *text) {
    return __builtin_expect(draft->length == __builtin_strlen(text), false) &&
           __builtin_memcmp(draft->text, text, __builtin_strlen(text)) == 0;
}

/* Drafts with the same digest have the same name. */
uint64_t name_draft_digest(const struct name_draft *draft);

/* Writes the name, which is printable ASCII. */
void request_name_of(const struct name_draft *draft, char name[REQUEST_NAME_BYTES]);
