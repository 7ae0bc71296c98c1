#include "preload/scripts/python/soundness.h"

#include "preload/scripts/python/code.h"
#include "tagger/base/os.h"
#include "tagger/cpu/cpu.h"
#include "tagger/time/arithmetic.h"

/* As much of a _PyCFrame as is read in any release. A longer chain may be a loop. */
enum { CFRAME_BYTES = 24, FRAMES_MAX = 4096 };

/* `known` is the last page that was found readable. */
static bool can_read(uintptr_t *known, const void *start, size_t size) {
    uintptr_t at = (uintptr_t)start;
    if (at % sizeof(void *) || at < PAGE_BYTES || at + size < at) return false;
    for (uintptr_t page = page_of(at); page < at + size; page += PAGE_BYTES) {
        if (page != *known && !os_can_read(page)) return false;
        *known = page;
    }
    return true;
}

/* A freed object may keep its type, but has a link of the free list in place of its count. Bits 32
 * to 47 are zero in any count, and not in an address in Python's arenas. */
static bool is_live_code(uintptr_t *known, const char *code, const void *code_type) {
    if (!can_read(known, code, python_layout.code_size)) return false;
    uint64_t count = *(const uint64_t *)code;
    return (uint32_t)count && !(uint16_t)(count >> 32) &&
           python_pointer(code, python_layout.object_size - sizeof(void *)) == code_type;
}

bool python_frames_are_sound(struct script_cursor cursor, const void *code_type,
                             void (*advance)(struct script_cursor *cursor)) {
    /* With no GIL, another thread could free a stale frame's code after it had been checked. */
    if (python_layout.free_threaded) return false;
    size_t frame_bytes =
        larger(python_layout.frame_position + sizeof(void *), python_layout.frame_mark + 1U);
    uintptr_t frame_page = 0, anchor_page = 0, code_page = 0;
    for (unsigned left = FRAMES_MAX; cursor.frame; advance(&cursor)) {
        if (!left-- || !can_read(&frame_page, cursor.frame, frame_bytes)) return false;
        if (cursor.anchor && !can_read(&anchor_page, (const void *)cursor.anchor, CFRAME_BYTES))
            return false;
        if (!python_frame_is_marker(cursor.frame) &&
            !is_live_code(&code_page, python_code_of(cursor.frame), code_type))
            return false;
    }
    return true;
}
