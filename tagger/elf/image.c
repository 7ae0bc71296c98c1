#include "tagger/elf/image.h"

#include <string.h>

const void *image_bytes(const struct image *image, uint64_t offset, uint64_t size) {
    struct mapped_file file = image->file;
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static const void *table_at(const struct image *image, uint64_t offset, uint64_t size) {
    return offset % sizeof(uint64_t) ? NULL : image_bytes(image, offset, size);
}

bool image_open(struct image *image, struct mapped_file file) {
    *image = (struct image){.file = file};
    const Elf64_Ehdr *header = image_bytes(image, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    image->segments = table_at(image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    image->sections = table_at(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    image->segment_count = image->segments ? header->e_phnum : 0;
    image->section_count = image->sections ? header->e_shnum : 0;
    return image->segment_count != 0;
}

struct span image_at(const struct image *image, uint64_t address, uint32_t flags) {
    for (unsigned i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || into >= segment->p_filesz || ~segment->p_flags & flags)
            continue;
        const uint8_t *bytes = image_bytes(image, segment->p_offset, segment->p_filesz);
        if (bytes) return (struct span){bytes + into, segment->p_filesz - into};
    }
    return (struct span){0};
}

static const char *string_at(const struct image *image, unsigned section, uint64_t offset) {
    if (section >= image->section_count) return NULL;
    const Elf64_Shdr *table = &image->sections[section];
    const char *strings = image_bytes(image, table->sh_offset, table->sh_size);
    return strings && offset < table->sh_size && !strings[table->sh_size - 1] ? strings + offset
                                                                              : NULL;
}

/* Gives their number. */
static size_t rows_of(const struct image *image, unsigned section, size_t row_size,
                      const void **rows) {
    *rows = NULL;
    if (section >= image->section_count) return 0;
    const Elf64_Shdr *table = &image->sections[section];
    *rows = table_at(image, table->sh_offset, table->sh_size);
    return *rows ? table->sh_size / row_size : 0;
}

const Elf64_Shdr *image_section(const struct image *image, const char *name) {
    unsigned names = ((const Elf64_Ehdr *)image->file.bytes)->e_shstrndx;
    for (unsigned i = 0; i < image->section_count; i++) {
        const char *found = string_at(image, names, image->sections[i].sh_name);
        if (found && strcmp(found, name) == 0) return &image->sections[i];
    }
    return NULL;
}

bool image_relocates_code(const struct image *image) {
    for (unsigned i = 0; i < image->section_count; i++) {
        if (image->sections[i].sh_type != SHT_DYNAMIC) continue;
        const Elf64_Dyn *rows;
        size_t count = rows_of(image, i, sizeof *rows, (const void **)&rows);
        for (size_t j = 0; j < count; j++)
            if (rows[j].d_tag == DT_TEXTREL ||
                (rows[j].d_tag == DT_FLAGS && rows[j].d_un.d_val & DF_TEXTREL))
                return true;
    }
    return false;
}

void image_each_function(const struct image *image, function_visitor *visit, void *context) {
    for (unsigned i = 0; i < image->section_count; i++) {
        const Elf64_Shdr *table = &image->sections[i];
        if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) continue;
        const Elf64_Sym *symbols;
        size_t count = rows_of(image, i, sizeof *symbols, (const void **)&symbols);
        for (size_t j = 0; j < count; j++) {
            const Elf64_Sym *symbol = &symbols[j];
            if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
                continue;
            const char *name = string_at(image, table->sh_link, symbol->st_name);
            if (name)
                visit(context, (struct function_symbol){name, symbol->st_value, symbol->st_size});
        }
    }
}

struct lookup {
    const char *name;
    struct function_symbol found;
};

static void look_up(void *context, struct function_symbol function) {
    struct lookup *lookup = context;
    if (strcmp(function.name, lookup->name) == 0) lookup->found = function;
}

struct function_symbol image_function(const struct image *image, const char *name) {
    struct lookup lookup = {.name = name};
    image_each_function(image, look_up, &lookup);
    return lookup.found;
}

void image_each_pointer(const struct image *image, function_visitor *visit, void *context) {
    for (unsigned i = 0; i < image->section_count; i++) {
        const Elf64_Shdr *table = &image->sections[i];
        if (table->sh_type != SHT_RELA || !(table->sh_flags & SHF_ALLOC)) continue;
        const Elf64_Rela *rows;
        size_t count = rows_of(image, i, sizeof *rows, (const void **)&rows);
        for (size_t j = 0; j < count; j++)
            if (!ELF64_R_SYM(rows[j].r_info))
                visit(context, (struct function_symbol){"", (uint64_t)rows[j].r_addend, 0});
    }
}

void image_each_slot(const struct image *image, function_visitor *visit, void *context) {
    for (unsigned i = 0; i < image->section_count; i++) {
        const Elf64_Shdr *table = &image->sections[i];
        if (table->sh_type != SHT_RELA || !(table->sh_flags & SHF_ALLOC)) continue;
        const Elf64_Rela *rows;
        const Elf64_Sym *symbols;
        size_t count = rows_of(image, i, sizeof *rows, (const void **)&rows);
        size_t named = rows_of(image, table->sh_link, sizeof *symbols, (const void **)&symbols);
        for (size_t j = 0; j < count; j++) {
            size_t index = ELF64_R_SYM(rows[j].r_info);
            if (!index || index >= named) continue;
            const char *name =
                string_at(image, image->sections[table->sh_link].sh_link, symbols[index].st_name);
            if (name) visit(context, (struct function_symbol){name, rows[j].r_offset, 0});
        }
    }
}
