#include "tagger/elf/unindexed.h"

#include "tagger/base/sort.h"
#include "tagger/elf/encodings.h"

#include <string.h>

enum { EH_FRAME, DEBUG_FRAME };

struct index_row {
    uint64_t start;
    uint32_t offset, section;
};

struct function_entry {
    uint64_t start, size;
    struct span common; /* its two units and its return register */
    struct span common_program, program;
};

/* An entry without its length; empty past the end. */
static struct span entry_at(struct span section, uint64_t offset) {
    take(&section, offset);
    return take(&section, take_number(&section, 4));
}

/* Reads the entry that functions share. `encoding` gets that of their addresses. */
static bool read_common(struct span entry, struct function_entry *function, uint64_t *encoding,
                        bool *augmented) {
    take(&entry, 4);
    uint64_t version = take_number(&entry, 1);
    if (!entry.size) return false;
    struct span letters = take(&entry, strnlen((const char *)entry.bytes, entry.size) + 1);
    if (version >= 4) take(&entry, 2); /* the sizes of an address and a segment */
    function->common = entry;
    for (int i = 0; i < 3; i++) take_leb(&entry, false);
    function->common.size -= entry.size;
    *augmented = letters.bytes[0] == 'z';
    *encoding = *augmented ? take_augmentation(&entry, letters) : DW_EH_PE_absptr;
    function->common_program = entry;
    return *augmented || !letters.bytes[0];
}

static bool read_function(const struct unindexed *tables, struct index_row row,
                          struct function_entry *function) {
    struct span section = tables->sections[row.section];
    struct span entry = entry_at(section, row.offset);
    uint64_t link = take_number(&entry, 4), encoding;
    bool augmented;
    if (link == (row.section == EH_FRAME ? 0 : UINT32_MAX) ||
        !read_common(entry_at(section, row.section == EH_FRAME ? row.offset + 4 - link : link),
                     function, &encoding, &augmented))
        return false;
    size_t size = pointer_size(encoding);
    function->start = take_number(&entry, size);
    function->size = take_number(&entry, size);
    if (size == 4 && encoding & DW_EH_PE_signed)
        function->start = (uint64_t)(int64_t)(int32_t)function->start;
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        function->start += tables->eh_frame_address + row.offset + 8;
    if (augmented) take(&entry, take_leb(&entry, false));
    function->program = entry;
    /* The linker leaves the entries of the functions that it drops, at address 0. */
    return function->start && function->size;
}

static void index_section(struct unindexed *tables, uint32_t which) {
    struct span section = tables->sections[which];
    for (uint64_t offset = 0; offset < section.size && offset <= UINT32_MAX;
         offset += 4 + entry_at(section, offset).size) {
        struct index_row row = {.offset = (uint32_t)offset, .section = which};
        struct function_entry function;
        if (!read_function(tables, row, &function)) continue;
        if (!region_reach(&tables->index, (tables->count + 1) * sizeof row)) return;
        row.start = function.start;
        ((struct index_row *)tables->index.start)[tables->count++] = row;
    }
}

static struct span section_bytes(const struct image *image, const Elf64_Shdr *section) {
    bool plain = section && section->sh_type != SHT_NOBITS && !(section->sh_flags & SHF_COMPRESSED);
    const uint8_t *bytes = plain ? image_bytes(image, section->sh_offset, section->sh_size) : NULL;
    return (struct span){bytes, bytes ? section->sh_size : 0};
}

#define START_OF(row) ((row).start)

bool unindexed_open(struct unindexed *tables, const struct image *image, bool with_eh_frame) {
    const Elf64_Shdr *eh_frame = with_eh_frame ? image_section(image, ".eh_frame") : NULL;
    *tables = (struct unindexed){
        .sections = {section_bytes(image, eh_frame),
                     section_bytes(image, image_section(image, ".debug_frame"))},
        .eh_frame_address = eh_frame ? eh_frame->sh_addr : 0,
        .index = REGION(256 << 20),
    };
    index_section(tables, EH_FRAME);
    index_section(tables, DEBUG_FRAME);
    struct index_row *rows = (struct index_row *)tables->index.start;
    SORT_BY(rows, tables->count, START_OF);
    return tables->count > 0;
}

void unindexed_close(struct unindexed *tables) {
    region_close(&tables->index);
    tables->count = 0;
}

static uint8_t *put(uint8_t *to, const void *bytes, size_t size) {
    return size ? (uint8_t *)memcpy(to, bytes, size) + size : to;
}

static bool write_lone_entry(const struct function_entry *function, struct lone_entry *entry) {
    static const uint8_t common_head[] = {0, 0, 0,
                                          0, 1, 0}; /* its id, its version and no letters */
    size_t common_size = sizeof common_head + function->common.size + function->common_program.size;
    size_t own_size = 4 + 2 * sizeof(uint64_t) + function->program.size;
    /* A reader may take a whole word at the end. */
    if (8 + common_size + own_size + 8 > sizeof entry->bytes) return false;
    uint8_t *at = put(entry->bytes, &(uint32_t){(uint32_t)common_size}, 4);
    at = put(at, common_head, sizeof common_head);
    at = put(at, function->common.bytes, function->common.size);
    at = put(at, function->common_program.bytes, function->common_program.size);
    entry->offset = (uint32_t)(at - entry->bytes);
    at = put(at, (uint32_t[]){(uint32_t)own_size, entry->offset + 4}, 8);
    at = put(at, (uint64_t[]){entry->start, entry->size}, 2 * sizeof(uint64_t));
    put(at, function->program.bytes, function->program.size);
    return true;
}

bool unindexed_find(const struct unindexed *tables, uint64_t address, uint64_t bias,
                    struct lone_entry *entry) {
    const struct index_row *rows = (const struct index_row *)tables->index.start;
    size_t low = 0;
    for (size_t high = tables->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rows[middle].start <= address - bias)
            low = middle + 1;
        else
            high = middle;
    }
    struct function_entry function;
    if (!low || !read_function(tables, rows[low - 1], &function)) return false;
    entry->start = function.start + bias;
    entry->size = function.size;
    return address - entry->start < entry->size && write_lone_entry(&function, entry);
}
