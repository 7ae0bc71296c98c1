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
    if (!image->section_count) return NULL;
    unsigned names = ((const Elf64_Ehdr *)image->file.bytes)->e_shstrndx;
    for (unsigned i = 0; i < image->section_count; i++) {
        const char *found = string_at(image, names, image->sections[i].sh_name);
        if (found && strcmp(found, name) == 0) return &image->sections[i];
    }
    return NULL;
}

struct span image_section_bytes(const struct image *image, const char *name) {
    const Elf64_Shdr *section = image_section(image, name);
    if (!section || section->sh_type == SHT_NOBITS) return (struct span){0};
    const uint8_t *bytes = image_bytes(image, section->sh_offset, section->sh_size);
    return (struct span){bytes, bytes ? section->sh_size : 0};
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

static bool may_name_code(const Elf64_Sym *symbol) {
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || symbol->st_shndx != SHN_ABS);
}

static uint64_t dynamic_value(const struct image *image, int64_t tag) {
    for (unsigned i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_DYNAMIC) continue;
        const Elf64_Dyn *rows = table_at(image, segment->p_offset, segment->p_filesz);
        for (size_t j = 0; rows && j < segment->p_filesz / sizeof *rows; j++)
            if (rows[j].d_tag == tag) return rows[j].d_un.d_val;
    }
    return 0;
}

/* For a file with no section headers. Nothing states the size of its .dynsym, which ends where the
 * loader's next table begins. */
static void each_loader_symbol(const struct image *image, symbol_visitor *visit, void *context) {
    static const int64_t tables[] = {DT_STRTAB, DT_HASH,    DT_GNU_HASH, DT_VERSYM,
                                     DT_VERDEF, DT_VERNEED, DT_RELA};
    uint64_t start = dynamic_value(image, DT_SYMTAB);
    struct span rows = image_at(image, start, 0);
    struct span names = image_at(image, dynamic_value(image, DT_STRTAB), 0);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        uint64_t gap = dynamic_value(image, tables[i]) - start;
        if (gap < rows.size) rows.size = gap;
    }
    if (!start || (uintptr_t)rows.bytes % sizeof(uint64_t)) return;
    for (size_t i = 0; i < rows.size / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)rows.bytes + i;
        if (may_name_code(symbol) && symbol->st_name < names.size &&
            memchr(names.bytes + symbol->st_name, '\0', names.size - symbol->st_name))
            visit(context, (const char *)names.bytes + symbol->st_name, symbol);
    }
}

static void each_in_tables(const struct image *image, bool (*wanted)(const Elf64_Sym *symbol),
                           symbol_visitor *visit, void *context) {
    for (unsigned i = 0; i < image->section_count; i++) {
        const Elf64_Shdr *table = &image->sections[i];
        if (table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) continue;
        const Elf64_Sym *symbols;
        size_t count = rows_of(image, i, sizeof *symbols, (const void **)&symbols);
        for (size_t j = 0; j < count; j++) {
            if (!wanted(&symbols[j])) continue;
            const char *name = string_at(image, table->sh_link, symbols[j].st_name);
            if (name && *name) visit(context, name, &symbols[j]);
        }
    }
}

void image_each_symbol(const struct image *image, symbol_visitor *visit, void *context) {
    if (!image->section_count) each_loader_symbol(image, visit, context);
    each_in_tables(image, may_name_code, visit, context);
}

static bool names_variable(const Elf64_Sym *symbol) {
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_OBJECT || type == STT_TLS) && symbol->st_shndx && symbol->st_size;
}

void image_each_variable(const struct image *image, symbol_visitor *visit, void *context) {
    each_in_tables(image, names_variable, visit, context);
}

struct function_visit {
    function_visitor *visit;
    void *context;
};

static void visit_if_function(void *context, const char *name, const Elf64_Sym *symbol) {
    const struct function_visit *outer = context;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
        outer->visit(outer->context,
                     (struct function_symbol){name, symbol->st_value, symbol->st_size});
}

void image_each_function(const struct image *image, function_visitor *visit, void *context) {
    image_each_symbol(image, visit_if_function, &(struct function_visit){visit, context});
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
