#include "preload/unwind/decode.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/carried.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/extents.h"
#include "preload/unwind/unindexed.h"
#include "tagger/base/os.h"

#include <libunwind.h>
#include <string.h>

static LASTING struct {
    unw_addr_space_t space;
    __typeof__(&unw_init_remote) init_remote;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);
} library;

/* A made-up value: a number in its top byte says where it came from, and the rest is an offset that
 * libunwind's arithmetic may move. No real address looks like one. */
enum { FROM_STACK = 1, FROM_FRAME, FROM_OTHER, FIRST_LOAD, ORIGIN_SHIFT = 56, LOADS_MAX = 32 };
#define NO_OFFSET (UINT64_C(1) << 40)

struct trial {
    uintptr_t address;
    uintptr_t function, function_end;
    unsigned load_count;
    unw_word_t loads[LOADS_MAX]; /* the address of each made-up word that libunwind read */
};

static unw_word_t made_up(unsigned origin) {
    return (unw_word_t)origin << ORIGIN_SHIFT | NO_OFFSET;
}

static unsigned origin_of(unw_word_t value) {
    return (unsigned)(value >> ORIGIN_SHIFT);
}

static int64_t offset_of(unw_word_t value) {
    return (int64_t)(value - made_up(origin_of(value)));
}

static int access_register(unw_addr_space_t space __attribute__((unused)), unw_regnum_t number,
                           unw_word_t *value, int write, void *trial) {
    if (number == UNW_REG_IP)
        *value = ((struct trial *)trial)->address;
    else if (number == UNW_REG_SP)
        *value = made_up(FROM_STACK);
    else
        *value = made_up(number == UNWIND_FRAME_POINTER ? FROM_FRAME : FROM_OTHER);
    return write ? -UNW_EREADONLYREG : 0;
}

static int access_memory(unw_addr_space_t space __attribute__((unused)), unw_word_t address,
                         unw_word_t *value, int write, void *argument) {
    struct trial *trial = argument;
    if (write) return -UNW_EINVAL;
    if (!origin_of(address)) {
        /* The unwind tables themselves. */
        if (!dynamic_module_at((void *)address)) return -UNW_EINVAL;
        memcpy(value, (void *)address, sizeof *value);
        return 0;
    }
    unsigned load = 0;
    while (load < trial->load_count && trial->loads[load] != address) load++;
    if (load == LOADS_MAX) return -UNW_EINVAL;
    if (load == trial->load_count) trial->loads[trial->load_count++] = address;
    *value = made_up(FIRST_LOAD + load);
    return 0;
}

/* .eh_frame_hdr as every linker writes it: a sorted table of pairs of 32-bit offsets. */
struct frame_index {
    unsigned char version_and_encodings[4];
    int32_t frames;
    uint32_t count;
    int32_t table[];
};

static bool search(unw_dyn_info_t table, unw_word_t address, unw_proc_info_t *info, int need_rules,
                   struct trial *trial) {
    if (library.search_table(library.space, address, &table, info, need_rules, trial) < 0)
        return false;
    trial->function = info->start_ip;
    trial->function_end = info->end_ip;
    return true;
}

/* Told that there is no information, libunwind would guess from the frame pointer. So a failure is
 * always some other error. */
static int find_function(unw_addr_space_t space __attribute__((unused)), unw_word_t address,
                         unw_proc_info_t *info, int need_rules, void *trial) {
    struct extent extent;
    if (!extents_find((void *)address, &extent)) return -UNW_EINVAL;
    const struct frame_index *index = extent.frame_index;
    bool has_index = index && memcmp(index->version_and_encodings, "\x01\x1b\x03\x3b", 4) == 0;
    if (has_index && search((unw_dyn_info_t){.start_ip = extent.start,
                                             .end_ip = extent.end,
                                             .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                                             .u.rti = {.segbase = (unw_word_t)index,
                                                       .table_data = (unw_word_t)index->table,
                                                       .table_len = index->count}},
                            address, info, need_rules, trial))
        return 0;

    /* Every process has stacks that end in the loader's entry point, which has no information. */
    const struct lone_entry *entry = dynamic_is_loader(extent.module)
                                         ? NULL
                                         : unindexed_entry_at(extent.module, address, has_index);
    if (!entry) return -UNW_EINVAL;
    static _Alignas(8) int32_t lone_index[2];
    lone_index[1] = (int32_t)entry->offset;
    unw_dyn_info_t table = {
        .start_ip = entry->start,
        .end_ip = entry->start + entry->size,
        .format = UNW_INFO_FORMAT_IP_OFFSET,
        .u.rti = {.segbase = (unw_word_t)entry->bytes,
                  .table_data = (unw_word_t)lone_index,
                  .table_len = 1},
    };
    return search(table, address, info, need_rules, trial) ? 0 : -UNW_EINVAL;
}

static int no_dynamic_tables(unw_addr_space_t space __attribute__((unused)),
                             unw_word_t *list __attribute__((unused)),
                             void *trial __attribute__((unused))) {
    return -UNW_ENOINFO;
}

static void nothing_to_put(unw_addr_space_t space __attribute__((unused)),
                           unw_proc_info_t *info __attribute__((unused)),
                           void *trial __attribute__((unused))) {}

/* Where a made-up value was loaded from, or 0 if it is no plain load. */
static unw_word_t source_of(const struct trial *trial, unw_word_t value) {
    unsigned load = origin_of(value) - FIRST_LOAD;
    return load < trial->load_count && !offset_of(value) ? trial->loads[load] : 0;
}

static enum base base_of(unw_word_t address, unw_word_t caller, int64_t reach, int64_t *offset) {
    enum base base = BASE_NONE;
    *offset = offset_of(address);
    if (origin_of(address) == FROM_STACK) base = BASE_STACK;
    if (origin_of(address) == FROM_FRAME) base = BASE_FRAME;
    if (caller && origin_of(address) == origin_of(caller)) {
        base = BASE_CALLER;
        *offset = (int64_t)(address - caller);
    }
    return *offset >= -reach && *offset <= reach ? base : BASE_NONE;
}

static const struct frame_rule natural_end = {.caller_base = BASE_NONE};
static const struct frame_rule unknown = {.caller_base = BASE_NONE, .return_base = BASE_NONE};

static struct frame_rule read_rule(const struct trial *trial, unw_cursor_t *cursor) {
    unw_word_t caller;
    unw_word_t return_address;
    unw_word_t frame;
    if (library.get_reg(cursor, UNW_REG_SP, &caller) < 0 ||
        library.get_reg(cursor, UNW_REG_IP, &return_address) < 0 ||
        library.get_reg(cursor, UNWIND_FRAME_POINTER, &frame) < 0)
        return unknown;
    int64_t offset;
    unw_word_t stored_at = source_of(trial, caller);
    struct frame_rule rule = {.caller_is_loaded = stored_at != 0, .saved_frame_base = BASE_NONE};
    rule.caller_base = (uint8_t)base_of(stored_at ? stored_at : caller, 0, INT32_MAX, &offset);
    rule.caller_offset = (int32_t)offset;
    rule.return_base =
        (uint8_t)base_of(source_of(trial, return_address), caller, INT16_MAX, &offset);
    rule.return_offset = (int16_t)offset;
    if (frame != made_up(FROM_FRAME)) {
        rule.saved_frame_base =
            (uint8_t)base_of(source_of(trial, frame), caller, INT16_MAX, &offset);
        rule.saved_frame_offset = (int16_t)offset;
        if (rule.saved_frame_base == BASE_NONE) return unknown;
    }
    return rule.caller_base == BASE_NONE || rule.return_base == BASE_NONE ? unknown : rule;
}

bool decode_is_open(void) {
    return library.space && os_confinement() != CONFINED_WHOLLY;
}

struct frame_rule decode_rule(uintptr_t address, uintptr_t *function) {
    struct trial trial = {.address = address};
    struct frame_rule rule = unknown;
    if (decode_is_open()) {
        unw_cursor_t cursor;
        int result = library.init_remote(&cursor, library.space, &trial);
        if (result == 0) result = library.step(&cursor);
        if (result >= 0 && trial.function) rule = result ? read_rule(&trial, &cursor) : natural_end;
    }
    rule.returns_into_function = address + 1 < trial.function_end;
    rule.is_plain = rule.returns_into_function && rule.caller_base == BASE_STACK &&
                    !rule.caller_is_loaded && rule.caller_offset > 0 &&
                    rule.caller_offset % (int)sizeof(void *) == 0 &&
                    rule.return_base == BASE_CALLER && rule.return_offset == -(int)sizeof(void *) &&
                    (rule.saved_frame_base == BASE_NONE || rule.saved_frame_base == BASE_CALLER);
    *function = trial.function;
    return rule;
}

static bool load(void) {
    struct link_map module;
    if (!carried_link(&carried_libunwind, &module)) return false;
    __typeof__(&unw_create_addr_space) create =
        dynamic_address(&module, UNWIND_FUNCTION("create_addr_space"));
    library.init_remote = dynamic_address(&module, UNWIND_FUNCTION("init_remote"));
    library.step = dynamic_address(&module, UNWIND_FUNCTION("step"));
    library.get_reg = dynamic_address(&module, UNWIND_FUNCTION("get_reg"));
    library.search_table = dynamic_address(&module, UNWIND_FUNCTION("dwarf_search_unwind_table"));
    if (!create || !library.init_remote || !library.step || !library.get_reg ||
        !library.search_table)
        return false;
    unw_accessors_t accessors = {
        .find_proc_info = find_function,
        .put_unwind_info = nothing_to_put,
        .get_dyn_info_list_addr = no_dynamic_tables,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    library.space = create(&accessors, 0); /* which caches nothing */

    /* The first use sets libunwind up, and shows that it behaves as we expect: at a function's
     * first instruction the return address is all that is on the stack. */
    uintptr_t function;
    struct frame_rule rule = decode_rule((uintptr_t)decode_rule, &function);
    return rule.caller_base == BASE_STACK && rule.caller_offset == sizeof(void *) &&
           rule.return_base == BASE_CALLER && rule.return_offset == -(int)sizeof(void *);
}

bool decode_open(void) {
    if (!library.space && !load()) library.space = NULL;
    return library.space != NULL;
}
