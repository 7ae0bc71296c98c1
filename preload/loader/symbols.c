#include "preload/loader/symbols.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/elf/debug_file.h"
#include "tagger/elf/identity.h"

#include <fcntl.h>
#include <sys/auxv.h>

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

/* The header of the loaded module's build ID note, or NULL. `offset` is its place in the file. */
static const Elf64_Nhdr *find_build_id(const struct link_map *module, size_t *offset) {
    struct segments segments = dynamic_segments(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++) {
        if (row->p_type != PT_NOTE) continue;
        size_t alignment = row->p_align == 8 ? 8 : 4;
        for (size_t at = 0; at + sizeof(Elf64_Nhdr) < row->p_filesz;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(module->l_addr + row->p_vaddr + at);
            *offset = row->p_offset + at;
            at += round_up(round_up(sizeof *note + note->n_namesz, alignment) + note->n_descsz,
                           alignment);
            if (at <= row->p_filesz && note->n_type == NT_GNU_BUILD_ID &&
                note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0)
                return note;
        }
    }
    return NULL;
}

enum { BUILD_ID_OFFSET = sizeof(Elf64_Nhdr) + sizeof "GNU" };

/* The kernel's name for a mapping holds though the program has since changed its folder. */
static bool find_mapped_path(const struct link_map *module, struct module_record *facts) {
    struct segments segments = dynamic_segments(module);
    const Elf64_Phdr *first = segments.rows;
    while (first < segments.rows + segments.count && first->p_type != PT_LOAD) first++;
    if (first == segments.rows + segments.count) return false;
    uintptr_t start = module->l_addr + first->p_vaddr;
    uintptr_t bounds[] = {page_of(start), round_up(start + first->p_filesz, PAGE_BYTES)};
    char link[64];
    struct text text = TEXT_IN(link);
    text_add(&text, "/proc/self/map_files/");
    for (unsigned i = 0; i < 2; i++) {
        text_hex_number(&text, bounds[i]);
        text_add(&text, i ? "" : "-");
    }
    return OS_CALL(SYS_readlinkat, AT_FDCWD, link, facts->path, sizeof facts->path - 1) > 0;
}

static void find_path(const struct link_map *module, struct module_record *facts) {
    const char *known = *module->l_name ? module->l_name : (const char *)getauxval(AT_EXECFN);
    if (*module->l_name != '/' &&
        (find_mapped_path(module, facts) ||
         (!*module->l_name && OS_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", facts->path,
                                      sizeof facts->path - 1) > 0)))
        return;
    text_copy(facts->path, sizeof facts->path, known ? known : "");
}

void symbols_identify(const struct link_map *module, struct module_record *facts) {
    *facts = (struct module_record){0};
    find_path(module, facts);
    text_copy(facts->name, sizeof facts->name,
              *module->l_name ? base_name(module->l_name) : profiler.identity.program);
    if (*module->l_name) cut_library_suffix(facts->name);
    size_t offset;
    const Elf64_Nhdr *note = find_build_id(module, &offset);
    if (note && note->n_descsz <= sizeof facts->build_id) {
        facts->build_id_length = (uint8_t)note->n_descsz;
        memcpy(facts->build_id, (const char *)note + BUILD_ID_OFFSET, note->n_descsz);
    }
}

/* The kernel marks the name of a mapped file once another has taken its place. */
static bool was_replaced(const struct link_map *module) {
    static const char mark[] = " (deleted)";
    struct module_record mapped = {0};
    size_t length = find_mapped_path(module, &mapped) ? strlen(mapped.path) : 0;
    return length >= sizeof mark && strcmp(mapped.path + length - (sizeof mark - 1), mark) == 0;
}

static bool is_loaded_file(const struct link_map *module, const char *path,
                           const struct image *image) {
    struct segments segments = dynamic_segments(module);
    if (segments.count != image->segment_count ||
        memcmp(image->segments, segments.rows, segments.count * sizeof *segments.rows) != 0)
        return false;
    size_t offset;
    const Elf64_Nhdr *note = find_build_id(module, &offset);
    if (!note) return strncmp(path, "/proc/", strlen("/proc/")) == 0 || !was_replaced(module);
    const void *on_disk = image_bytes(image, offset, BUILD_ID_OFFSET + note->n_descsz);
    return on_disk && memcmp(on_disk, note, BUILD_ID_OFFSET + note->n_descsz) == 0;
}

static const char *open_path(const struct link_map *module, const char *path, struct image *image) {
    struct mapped_file file;
    long result = os_map_file(path, &file);
    if (result < 0) return os_error_text(result);
    if (image_open(image, file) && is_loaded_file(module, path, image)) return NULL;
    os_unmap_file(file);
    return "The file has changed since it was loaded";
}

bool symbols_have_file(const struct link_map *module) {
    return !module->l_addr || module->l_addr != getauxval(AT_SYSINFO_EHDR);
}

const char *symbols_open_file(const struct link_map *module, const struct module_record *facts,
                              struct image *image) {
    const char *why = open_path(module, facts->path, image);
    return why && !*module->l_name ? open_path(module, "/proc/self/exe", image) : why;
}

static bool fingerprint_path(const struct link_map *module, const char *path,
                             struct module_record *facts) {
    struct image image;
    struct stat status = {0};
    if (OS_CALL(SYS_newfstatat, AT_FDCWD, path, &status, 0) < 0 || open_path(module, path, &image))
        return false;
    uint64_t fingerprint = image_fingerprint(&image, status.st_mtime);
    memcpy(facts->build_id, &fingerprint, sizeof fingerprint);
    os_unmap_file(image.file);
    return true;
}

void symbols_fingerprint(const struct link_map *module, struct module_record *facts) {
    if (facts->build_id_length || !symbols_have_file(module)) return;
    if (!fingerprint_path(module, facts->path, facts) && !*module->l_name)
        fingerprint_path(module, "/proc/self/exe", facts);
}

struct export_visit {
    symbol_visitor *visit;
    void *context;
};

static void visit_export(void *context, const char *name, Elf64_Sym *symbol) {
    const struct export_visit *outer = context;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
        outer->visit(outer->context, name, symbol);
}

const char *symbols_each(const struct link_map *module, const struct module_record *facts,
                         symbol_visitor *visit, void *context) {
    if (!symbols_have_file(module)) return NULL;
    struct image image;
    const char *why = symbols_open_file(module, facts, &image);
    if (why) {
        dynamic_each_export(module, visit_export, &(struct export_visit){visit, context});
        return why;
    }
    struct image debug = debug_symbols_open(&image, facts->path, profiler.debug_folders);
    image_each_symbol(&image, visit, context);
    image_each_symbol(&debug, visit, context);
    os_unmap_file(debug.file);
    os_unmap_file(image.file);
    return NULL;
}
