/* Reading DWARF's numbers from a span, which each function shortens. What lies past its end reads
 * as zero. */
#pragma once

#include "tagger/elf/image.h"

#include <dwarf.h>

static inline struct span take(struct span *from, uint64_t size) {
    if (size > from->size) size = from->size;
    struct span taken = {from->bytes, size};
    if (size) *from = (struct span){from->bytes + size, from->size - size};
    return taken;
}

static inline uint64_t take_number(struct span *from, size_t size) {
    uint64_t number = 0;
    struct span taken = take(from, size);
    for (size_t i = taken.size; i-- > 0;) number = number << 8 | taken.bytes[i];
    return number;
}

static inline uint64_t take_leb(struct span *from, bool is_signed) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_number(from, 1);
        number |= (byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        return is_signed && byte & 0x40 && shift + 7 < 64 ? number | UINT64_MAX << (shift + 7)
                                                          : number;
    }
    return number;
}

static inline size_t pointer_size(uint64_t encoding) {
    return (encoding & 7) == DW_EH_PE_udata4 ? 4 : (encoding & 7) == DW_EH_PE_udata2 ? 2 : 8;
}

/* The data of a common entry whose letters begin with "z". Gives the encoding of its functions'
 * addresses. */
static inline uint64_t take_augmentation(struct span *entry, struct span letters) {
    struct span data = take(entry, take_leb(entry, false));
    uint64_t encoding = DW_EH_PE_absptr;
    for (size_t i = 1; i < letters.size; i++) {
        if (letters.bytes[i] == 'R') encoding = take_number(&data, 1);
        if (letters.bytes[i] == 'P') take(&data, pointer_size(take_number(&data, 1)));
        if (letters.bytes[i] == 'L') take(&data, 1);
    }
    return encoding;
}
