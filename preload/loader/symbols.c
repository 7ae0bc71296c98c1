#include "preload/loader/symbols.h"

#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"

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
    uintptr_t bounds[] = {start / PAGE_BYTES * PAGE_BYTES,
                          round_up(start + first->p_filesz, PAGE_BYTES)};
    char link[64];
    struct text text = TEXT_IN(link);
    text_add(&text, "/proc/self/map_files/");
    for (unsigned i = 0; i < 2; i++) {
        for (int shift = (63 - __builtin_clzl(bounds[i] | 1)) / 4 * 4; shift >= 0; shift -= 4)
            text_bytes(&text, &"0123456789abcdef"[bounds[i] >> shift & 15], 1);
        text_add(&text, i ? "" : "-");
    }
    return OS_CALL(SYS_readlink, link, facts->path, sizeof facts->path - 1) > 0;
}

static void find_path(const struct link_map *module, struct module_record *facts) {
    const char *known = *module->l_name ? module->l_name : (const char *)getauxval(AT_EXECFN);
    if (*module->l_name != '/' &&
        (find_mapped_path(module, facts) ||
         (!*module->l_name &&
          OS_CALL(SYS_readlink, "/proc/self/exe", facts->path, sizeof facts->path - 1) > 0)))
        return;
    text_copy(facts->path, sizeof facts->path, known ? known : "");
}

void symbols_identify(const struct link_map *module, struct module_record *facts) {
    *facts = (struct module_record){0};
    find_path(module, facts);
    text_copy(facts->name, sizeof facts->name,
              *module->l_name ? base_name(module->l_name) : profiler.identity.program);
    for (char *at = facts->name + 1; *module->l_name && (at = strstr(at, ".so")); at++) {
        if (at[3] && at[3] != '.') continue;
        *at = '\0';
        break;
    }
    size_t offset;
    const Elf64_Nhdr *note = find_build_id(module, &offset);
    if (note && note->n_descsz <= sizeof facts->build_id) {
        facts->build_id_length = (uint8_t)note->n_descsz;
        memcpy(facts->build_id, (const char *)note + BUILD_ID_OFFSET, note->n_descsz);
    }
}

static const void *within(struct mapped_file file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static bool is_loaded_file(const struct link_map *module, struct mapped_file file) {
    const Elf64_Ehdr *header = within(file, 0, sizeof *header);
    struct segments segments = dynamic_segments(module);
    size_t size = segments.count * sizeof *segments.rows;
    const void *rows = header ? within(file, header->e_phoff, size) : NULL;
    if (!rows || !size || memcmp(rows, segments.rows, size) != 0) return false;
    size_t offset;
    const Elf64_Nhdr *note = find_build_id(module, &offset);
    if (!note) return true;
    const void *on_disk = within(file, offset, BUILD_ID_OFFSET + note->n_descsz);
    return on_disk && memcmp(on_disk, note, BUILD_ID_OFFSET + note->n_descsz) == 0;
}

static void each_in_table(struct mapped_file file, const Elf64_Shdr *table,
                          const Elf64_Shdr *strings, function_visitor *visit, void *context) {
    const Elf64_Sym *symbols = within(file, table->sh_offset, table->sh_size);
    const char *names = within(file, strings->sh_offset, strings->sh_size);
    if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1]) return;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < strings->sh_size)
            visit(context, (struct function_symbol){names + symbol->st_name, symbol->st_value,
                                                    symbol->st_size});
    }
}

static const char *each_in_file(const struct link_map *module, const char *path,
                                function_visitor *visit, void *context) {
    struct mapped_file file;
    long result = os_map_file(path, &file);
    if (result < 0) return os_error_text(result);
    bool same = is_loaded_file(module, file);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.bytes;
    const Elf64_Shdr *sections =
        same ? within(file, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    for (unsigned i = 0; sections && i < header->e_shnum; i++)
        if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
            sections[i].sh_link < header->e_shnum)
            each_in_table(file, &sections[i], &sections[sections[i].sh_link], visit, context);
    os_unmap_file(file);
    return same ? NULL : "The file has changed since it was loaded";
}

const char *symbols_each_function(const struct link_map *module, const struct module_record *facts,
                                  function_visitor *visit, void *context) {
    if (module->l_addr == getauxval(AT_SYSINFO_EHDR)) return NULL; /* the vDSO has no file */
    const char *why = each_in_file(module, facts->path, visit, context);
    return why && !*module->l_name ? each_in_file(module, "/proc/self/exe", visit, context) : why;
}
