/* The programs and libraries of a picture, known by the ELF headers in its memory, and their
 * variables, known by the symbols in their files. */
#include "tagger/base/sort.h"
#include "tagger/scan/scanning.h"

enum { HEADER_BYTES = 1024 }; /* enough for the segments and the build ID */

static bool is_runtime(const char *path) {
    static const char globs[][16] = {
        "libc[.-]*",  "ld-*",     "libpthread[.-]*", "libdl[.-]*", "libstdc++.*",
        "libgcc_s.*", "libc++.*", "libc++abi.*",     "libnss_*",   "libresolv[.-]*"};
    for (size_t i = 0; i < sizeof globs / sizeof *globs; i++)
        if (glob_matches(globs[i], base_name(path)) && strstr(base_name(path), ".so")) return true;
    return false;
}

static enum zone_use use_of(const struct scanning *scanning, const struct scan_module *module,
                            uint64_t end) {
    const struct picture *picture = scanning->picture;
    uint64_t size = end - module->start;
    if (picture->anchor_address - module->start < size) return ZONE_DEAD;
    bool allocates = picture->anchor.allocator_code - module->start < size &&
                     strstr(base_name(module->path), ".so");
    return allocates || is_runtime(module->path) ? ZONE_LIBC : ZONE_DATA;
}

/* Takes the file only if it starts as the module in memory does. */
static bool open_image(const struct picture *picture, struct scan_module *module, const char *place,
                       const char *path) {
    char whole[4096], loaded[HEADER_BYTES];
    struct text text = TEXT_IN(whole);
    text_add(&text, picture->folder);
    text_add(&text, place);
    text_add(&text, path);
    struct mapped_file file;
    if (os_map_file(whole, &file) < 0) return false;
    if (file.size >= sizeof loaded &&
        picture_read_plainly(picture, module->start, loaded, sizeof loaded) &&
        memcmp(loaded, file.bytes, sizeof loaded) == 0 && image_open(&module->image, file))
        return true;
    os_unmap_file(file);
    module->image = (struct image){0};
    return false;
}

static bool open_module(const struct picture *picture, struct scan_module *module) {
    return open_image(picture, module, "/root", module->path) ||
           open_image(picture, module, "/exe", "");
}

/* One whose file is gone may. */
static bool asks_usable_size(const struct picture *picture, struct scan_module module) {
    static const char tables[][8] = {".dynstr", ".strtab"};
    static const char names[][20] = {"malloc_usable_size", "nallocx", "sallocx", "mi_usable_size"};
    if (!open_module(picture, &module)) return true;
    bool asks = false;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        struct span table = image_section_bytes(&module.image, tables[i]);
        for (size_t j = 0; table.size && j < sizeof names / sizeof *names; j++)
            asks = asks || memmem(table.bytes, table.size, names[j], strlen(names[j]) + 1);
    }
    os_unmap_file(module.image.file);
    return asks;
}

static void add_module(struct scanning *scanning, const struct picture_area *area,
                       const Elf64_Phdr *segments, unsigned count) {
    struct scan_module module = {.path = picture_text(scanning->picture, area->name),
                                 .start = area->start};
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD) continue;
        if (segment->p_vaddr < lowest) lowest = page_of(segment->p_vaddr);
        highest = segment->p_vaddr + segment->p_memsz;
    }
    module.bias = area->start - lowest;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        uint64_t start = module.bias + segment->p_vaddr;
        const struct picture_area *data = picture_area_at(scanning->picture, start);
        /* A file that is only being read is mapped in one piece. */
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || !data || data == area ||
            (data->inode != area->inode && segment->p_filesz))
            continue;
        zone_add(scanning, LAYER_MODULES,
                 (struct zone){start, start + segment->p_memsz,
                               use_of(scanning, &module, module.bias + highest),
                               (uint32_t)scanning->modules.count});
    }
    if (!scanning->uses_slack && use_of(scanning, &module, module.bias + highest) == ZONE_DATA)
        scanning->uses_slack = asks_usable_size(scanning->picture, module);
    scan_push(scanning, &scanning->modules, module);
    if (scanning->picture->anchor.program_data - module.start >= highest - lowest) return;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_TLS && segment->p_align)
            module.tls_bytes = segment->p_memsz + -segment->p_memsz % segment->p_align;
    if (module.tls_bytes && list_push(&scanning->modules, module))
        scanning->thread_data = &scanning->modules.rows[scanning->modules.count - 1];
}

/* The loader maps a module's first page privately, and more of the same file straight after it. */
static bool may_start_module(const struct picture *picture, const struct picture_area *area) {
    return area->inode && !area->offset && !area->shared && area->source != AREA_UNREAD &&
           area + 1 < picture->areas.rows + picture->areas.count && area[1].inode == area->inode;
}

void modules_find(struct scanning *scanning) {
    struct picture *picture = scanning->picture;
    list_each (area, &picture->areas) {
        _Alignas(Elf64_Ehdr) char bytes[2 * HEADER_BYTES];
        const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
        if (may_start_module(picture, area) &&
            picture_read_plainly(picture, area->start, bytes, sizeof bytes) &&
            memcmp(bytes, ELFMAG, SELFMAG) == 0 && header->e_phoff < sizeof bytes &&
            header->e_phoff % _Alignof(Elf64_Phdr) == 0 &&
            header->e_phnum * sizeof(Elf64_Phdr) <= sizeof bytes - header->e_phoff)
            add_module(scanning, area, (const Elf64_Phdr *)(bytes + header->e_phoff),
                       header->e_phnum);
    }
}

struct symbol_reading {
    struct scanning *scanning;
    bool of_threads;
};

static void add_variable(void *context, const char *name, const Elf64_Sym *symbol) {
    const struct symbol_reading *reading = context;
    if ((ELF64_ST_TYPE(symbol->st_info) == STT_TLS) == reading->of_threads)
        scan_push(reading->scanning, &reading->scanning->variables,
                  (struct variable){symbol->st_value, symbol->st_size, name, {0}});
}

/* Of aliases, the last is taken: that with the fewest underscores before it. */
#define VARIABLE_ORDER(variable) ((variable).start << 2 | (3 - (strspn((variable).name, "_") & 3)))

struct variable *module_variable_at(struct scanning *scanning, struct scan_module *module,
                                    uint64_t address) {
    if (!module->opened) {
        module->opened = true;
        module->first_variable = scanning->variables.count;
        if (open_module(scanning->picture, module))
            image_each_variable(&module->image, add_variable,
                                &(struct symbol_reading){scanning, module->tls_bytes != 0});
        module->variable_count = scanning->variables.count - module->first_variable;
        SORT_BY((scanning->variables.rows + module->first_variable), module->variable_count,
                VARIABLE_ORDER)
    }
    if (!module->variable_count) return NULL;
    struct variable *variables = scanning->variables.rows + module->first_variable;
    size_t count = rows_starting_by(variables, module->variable_count, address);
    return count && address - variables[count - 1].start < variables[count - 1].size
               ? &variables[count - 1]
               : NULL;
}
