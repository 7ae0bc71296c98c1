#include "tagger/elf/eh_frame.h"

#include "tagger/elf/encodings.h"

#include <string.h>

/* Operands of the instructions that say nothing of the frame's base: u and s are numbers, and b is
 * a block. */
static const char *operands_of(uint64_t code) {
    static const char *const operands[] = {
        [DW_CFA_nop] = "",
        [DW_CFA_offset_extended] = "uu",
        [DW_CFA_restore_extended] = "u",
        [DW_CFA_same_value] = "u",
        [DW_CFA_register] = "uu",
        [DW_CFA_expression] = "ub",
        [DW_CFA_offset_extended_sf] = "us",
        [DW_CFA_val_offset] = "uu",
        [DW_CFA_val_offset_sf] = "us",
        [DW_CFA_val_expression] = "ub",
        [DW_CFA_GNU_args_size] = "u",
    };
    if (code >= DW_CFA_offset) return code >= DW_CFA_restore ? "" : "u";
    return code < sizeof operands / sizeof *operands ? operands[code] : NULL;
}

static void skip_instruction(struct eh_function *function, uint64_t code) {
    const char *operands = operands_of(code);
    if (!operands) {
        function->frame.base = FRAME_BASE_UNKNOWN;
        function->program.size = 0;
    }
    for (; operands && *operands; operands++) {
        uint64_t number = take_leb(&function->program, *operands == 's');
        if (*operands == 'b') take(&function->program, number);
    }
}

static int64_t take_offset(struct eh_function *function, bool factored) {
    uint64_t unit = factored ? (uint64_t)function->data_unit : 1;
    return (int32_t)(take_leb(&function->program, factored) * unit);
}

static void run_instruction(struct eh_function *function) {
    struct span *program = &function->program;
    uint64_t code = take_number(program, 1);
    switch (code >> 6 == DW_CFA_advance_loc >> 6 ? DW_CFA_advance_loc : code) {
    case DW_CFA_advance_loc:
        function->reached += (code - DW_CFA_advance_loc) * function->code_unit;
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        function->reached +=
            take_number(program, 1U << (code - DW_CFA_advance_loc1)) * function->code_unit;
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        function->frame.base = (int64_t)take_leb(program, false);
        function->frame.offset = take_offset(function, code == DW_CFA_def_cfa_sf);
        break;
    case DW_CFA_def_cfa_register:
        function->frame.base = (int64_t)take_leb(program, false);
        break;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        function->frame.offset = take_offset(function, code == DW_CFA_def_cfa_offset_sf);
        break;
    case DW_CFA_def_cfa_expression:
        take(program, take_leb(program, false));
        function->frame.base = FRAME_BASE_UNKNOWN;
        break;
    case DW_CFA_undefined:
        function->has_no_caller |= take_leb(program, false) == function->return_register;
        break;
    case DW_CFA_remember_state:
        function->saved[function->saved_count++ % FRAME_RULES_SAVED] = function->frame;
        break;
    case DW_CFA_restore_state:
        function->frame = function->saved[--function->saved_count % FRAME_RULES_SAVED];
        break;
    default:
        skip_instruction(function, code);
    }
}

void eh_frame_advance(struct eh_function *function, uint64_t address) {
    while (function->program.size && function->reached <= address) run_instruction(function);
}

static struct span entry_at(const struct image *image, uint64_t address) {
    struct span bytes = image_at(image, address, 0);
    return take(&bytes, take_number(&bytes, 4));
}

/* Reads the entry that functions share. Gives the size of their pointers, or 0. */
static size_t read_common(struct span entry, struct eh_function *function) {
    take(&entry, 4 + 1); /* its id and version */
    if (!entry.size || *entry.bytes != 'z') return 0;
    struct span letters = take(&entry, strnlen((const char *)entry.bytes, entry.size) + 1);
    function->code_unit = take_leb(&entry, false);
    function->data_unit = (int64_t)take_leb(&entry, true);
    function->return_register = take_leb(&entry, false);
    size_t size = pointer_size(take_augmentation(&entry, letters));
    function->has_no_caller |= memchr(letters.bytes, 'S', letters.size) != NULL;
    function->program = entry;
    eh_frame_advance(function, UINT64_MAX);
    return size;
}

static uint64_t index_word(struct span rows, uint64_t origin, size_t index) {
    int32_t offset;
    memcpy(&offset, rows.bytes + index * sizeof offset, sizeof offset);
    return origin + (uint64_t)(int64_t)offset;
}

/* The address of the last entry that starts at or before `address`, or 0. */
static uint64_t search_index(const struct image *image, uint64_t address, uint64_t *start) {
    uint64_t origin = 0;
    for (unsigned i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_GNU_EH_FRAME) origin = image->segments[i].p_vaddr;
    /* The one layout that linkers write: a header, then pairs of 32-bit offsets. */
    static const uint8_t layout[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct span rows = image_at(image, origin, 0);
    if (rows.size < sizeof layout || memcmp(rows.bytes, layout, sizeof layout) != 0) return 0;
    take(&rows, sizeof layout + 4);
    size_t low = 0;
    size_t high = take_number(&rows, 4);
    if (high > rows.size / 8) return 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (index_word(rows, origin, 2 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low) return 0;
    *start = index_word(rows, origin, 2 * low - 2);
    return index_word(rows, origin, 2 * low - 1);
}

bool eh_frame_find(const struct image *image, uint64_t address, struct eh_function *function) {
    *function = (struct eh_function){.frame.base = FRAME_BASE_UNKNOWN};
    uint64_t found = search_index(image, address, &function->start);
    if (!found) return false;
    struct span entry = entry_at(image, found);
    size_t size = read_common(entry_at(image, found + 4 - take_number(&entry, 4)), function);
    take(&entry, size);
    function->size = take_number(&entry, size);
    take(&entry, take_leb(&entry, false));
    function->program = entry;
    function->reached = function->start;
    eh_frame_advance(function, function->start);
    return address - function->start < function->size;
}
