/* An ELF file's bytes, as far as hooks and names need them: code, symbols and import slots.
 * Addresses are the file's own. The bytes may be damaged, and are never read out of bounds. No
 * malloc and no lock. */
#pragma once

#include "tagger/base/os.h"

#include <elf.h>

struct image {
    struct mapped_file file;
    const Elf64_Phdr *segments;
    const Elf64_Shdr *sections;
    unsigned segment_count;
    unsigned section_count;
};

/* False unless it is a 64-bit program or library. Any other ELF file still has its sections. */
bool image_open(struct image *image, struct mapped_file file);

/* `size` bytes at an offset in the file, or NULL. */
const void *image_bytes(const struct image *image, uint64_t offset, uint64_t size);

struct span {
    const uint8_t *bytes;
    size_t size;
};

/* From an address to the end of its segment, which must have these PF_ flags; else empty. */
struct span image_at(const struct image *image, uint64_t address, uint32_t flags);

const Elf64_Shdr *image_section(const struct image *image, const char *name);
/* A section's bytes; empty if there is none, or the file holds nothing of it. */
struct span image_section_bytes(const struct image *image, const char *name);

/* Whether the loader writes into its code. */
bool image_relocates_code(const struct image *image);

struct function_symbol {
    const char *name; /* in the file's bytes */
    uint64_t start;
    uint64_t size;
};

typedef void symbol_visitor(void *context, const char *name, const Elf64_Sym *symbol);

/* Visits each symbol of .dynsym and .symtab that may name code: the functions, and the labels that
 * assembly leaves with no type. */
void image_each_symbol(const struct image *image, symbol_visitor *visit, void *context);

/* The same for its variables. */
void image_each_variable(const struct image *image, symbol_visitor *visit, void *context);

/* Whether a symbol names the code at an address, in the function that .eh_frame starts at
 * `function`. One with no size names the function that starts where it does. */
static inline bool symbol_covers(uint64_t start, uint64_t size, uint64_t address,
                                 uint64_t function) {
    return size ? address - start < size : function && start == function;
}

typedef void function_visitor(void *context, struct function_symbol function);

/* Visits each function of .dynsym and .symtab, once for each table that has it. */
void image_each_function(const struct image *image, function_visitor *visit, void *context);

/* The function of this name; all zero if it has none. */
struct function_symbol image_function(const struct image *image, const char *name);

/* Visits each of its own addresses that the loader stores in it, as `start`. Some linkers leave
 * those places blank in the file. */
void image_each_pointer(const struct image *image, function_visitor *visit, void *context);

/* Visits each slot that the loader fills for a symbol, with the slot's address as `start`. */
void image_each_slot(const struct image *image, function_visitor *visit, void *context);
