/* A ledger as its readers see it, from inside the process or outside. Its process may be writing,
 * and its bytes may be damaged: index a section only below view_count(), and expect no terminator
 * in its strings. Nothing here allocates or locks. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/format/ledger.h"

#include <stddef.h>
#include <string.h>

#define SECTION_POINTER(id, field, record, capacity) record *field;

struct ledger_view {
    struct ledger_header *header;
    union {
        struct {
            LEDGER_SECTIONS(SECTION_POINTER)
        };
        void *starts[SECTION_COUNT];
    };
    uint32_t most[SECTION_COUNT]; /* records that the bytes have room for */
};

struct section_shape {
    uint32_t record_size;
    uint32_t capacity;
};

extern const struct section_shape section_shapes[SECTION_COUNT];

/* NULL, or why the bytes are refused. They must be aligned to a cache line. */
const char *ledger_view_open(struct ledger_view *view, void *bytes, size_t size);

static inline uint32_t view_count(const struct ledger_view *view, enum section section) {
    uint32_t count = LOAD_ACQUIRE(view->header->sections[section].count);
    return count < view->most[section] ? count : view->most[section];
}

static inline amount view_remote_freed(const struct remote_record *remote) {
    return amount_sum(amount_load(&remote->by_first), amount_load(&remote->by_others));
}

/* The tag that the cell's scope offers, or TAG_NONE. */
uint16_t view_scope_tag(const struct ledger_view *view, const struct cell_record *cell);

/* The one tag that a whole cell's blocks have. */
uint16_t view_cell_tag(const struct ledger_view *view, const struct cell_record *cell);

void view_thread_name(const struct thread_record *thread, char name[THREAD_NAME_BYTES]);

/* A record of this limit, with no text yet. */
static inline struct limit_record limit_record_of(enum limit_id id) {
    struct limit_record limit = {0};
    memcpy(limit.code, limit_code(id), strlen(limit_code(id)));
    return limit;
}
