#include "preload/hooks/jumps.h"

#include "preload/loader/dynamic.h"
#include "preload/state/errand.h"
#include "tagger/base/region.h"
#include "tagger/format/ledger.h"

#include <string.h>

struct replaced {
    const struct link_map *module;
    uint8_t bytes[JUMP_BYTES];
};

/* Each jump has the same index in both. */
static struct region edit_memory = {.capacity = 2 * (size_t)HOOKS_MAX * sizeof(struct code_edit)};
static struct region replaced_memory = {.capacity =
                                            2 * (size_t)HOOKS_MAX * sizeof(struct replaced)};
static size_t count, written;

static struct code_edit *edit_at(size_t index) {
    return (struct code_edit *)edit_memory.start + index;
}

static struct replaced *replaced_at(size_t index) {
    return (struct replaced *)replaced_memory.start + index;
}

bool jumps_add(const struct link_map *module, const struct stub *stub, uintptr_t function,
               size_t span) {
    if (!region_reach(&edit_memory, (count + 1) * sizeof(struct code_edit)) ||
        !region_reach(&replaced_memory, (count + 1) * sizeof(struct replaced)))
        return false;
    struct code_edit *edit = edit_at(count);
    *edit = (struct code_edit){.address = function, .size = JUMP_BYTES, .span = (uint32_t)span};
    stub_link(stub, function, (uintptr_t)edit->bytes - function);
    replaced_at(count)->module = module;
    memcpy(replaced_at(count++)->bytes, (const void *)function, JUMP_BYTES);
    return true;
}

void jumps_written(void) {
    written = count;
}

/* Their records stay either way, since the command may have written some and then been killed. */
bool jumps_have_written(void) {
    size_t first = written;
    written = count;
    return errand_ask(ASK_EDITS, (uintptr_t)edit_at(first), count - first) > 0;
}

static void keep_those(bool (*kept)(size_t index)) {
    written = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept(i)) continue;
        *edit_at(written) = *edit_at(i);
        *replaced_at(written++) = *replaced_at(i);
    }
    count = written;
}

static bool is_loaded(size_t index) {
    return dynamic_is_loaded(replaced_at(index)->module);
}

void jumps_forget_gone(void) {
    keep_those(is_loaded);
}

/* It may never have been written, or a debugger may have written over it. */
static bool is_in_place(size_t index) {
    const struct code_edit *edit = edit_at(index);
    return is_loaded(index) && memcmp((const void *)edit->address, edit->bytes, JUMP_BYTES) == 0;
}

static void swap_bytes(void) {
    for (size_t i = 0; i < count; i++) {
        struct replaced before = *replaced_at(i);
        memcpy(replaced_at(i)->bytes, edit_at(i)->bytes, JUMP_BYTES);
        memcpy(edit_at(i)->bytes, before.bytes, JUMP_BYTES);
        /* A jump is one instruction, so no thread can be inside it. */
        if (edit_at(i)->span) edit_at(i)->span = 1;
    }
}

bool jumps_have_removed(void) {
    keep_those(is_in_place);
    swap_bytes();
    if (!count || errand_ask(ASK_EDITS, (uintptr_t)edit_at(0), count) > 0) {
        count = written = 0;
        return true;
    }
    swap_bytes();
    return false;
}
