#include "preload/loader/dynamic.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/extents.h"
#include "preload/loader/versions.h"
#include "tagger/base/os.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static LASTING struct link_map *own_module, *libc_module;
static LASTING bool ahead_of_libc;
static void *(*_Atomic real_function_of)(const Elf64_Sym *symbol);

void dynamic_open(void) {
    Dl_info unused;
    dladdr1(_DYNAMIC, &unused, (void **)&own_module, RTLD_DL_LINKMAP);
    libc_module = dynamic_executable();
    while (!dynamic_symbol(libc_module, "gnu_get_libc_version")) libc_module = libc_module->l_next;
    const struct link_map *module = own_module;
    while (module && module != libc_module) module = module->l_next;
    /* With no module before it, dlmopen gave it a libc that the program doesn't use. */
    ahead_of_libc = module && own_module->l_prev;
    extents_open();
}

struct link_map *dynamic_module_at(const void *address) {
    struct extent extent;
    return extents_find(address, &extent) ? extent.module : NULL;
}

struct link_map *dynamic_own_module(void) {
    return own_module;
}

struct link_map *dynamic_libc(void) {
    return libc_module;
}

struct link_map *dynamic_executable(void) {
    struct link_map *module = dynamic_own_module();
    while (module->l_prev) module = module->l_prev;
    return module;
}

bool dynamic_is_ahead_of_libc(void) {
    return ahead_of_libc;
}

bool dynamic_is_loaded(const struct link_map *module) {
    const struct link_map *loaded = dynamic_executable();
    while (loaded && loaded != module) loaded = loaded->l_next;
    return loaded != NULL;
}

static struct segments segments_after(const struct link_map *module, const Elf64_Ehdr *header) {
    if (!module->l_prev && !*module->l_name)
        return (struct segments){(const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > PAGE_BYTES)
        return (struct segments){0};
    return (struct segments){(const Elf64_Phdr *)((const char *)header + header->e_phoff),
                             header->e_phnum};
}

struct segments dynamic_segments_unaided(const struct link_map *module) {
    /* Nearly every library starts at address 0 of its file. */
    return segments_after(module, os_can_read(module->l_addr) ? (void *)module->l_addr : NULL);
}

struct segments dynamic_segments(const struct link_map *module) {
    /* A library that is still being loaded can't be found yet. */
    struct extent extent;
    return extents_find(module->l_ld, &extent) ? segments_after(module, (void *)extent.start)
                                               : dynamic_segments_unaided(module);
}

const Elf64_Dyn *dynamic_entry(const struct link_map *module, int64_t tag) {
    for (const Elf64_Dyn *row = module->l_ld; row && row->d_tag != DT_NULL; row++)
        if (row->d_tag == tag) return row;
    return NULL;
}

uint64_t dynamic_number(const struct link_map *module, int64_t tag) {
    const Elf64_Dyn *row = dynamic_entry(module, tag);
    return row ? row->d_un.d_val : 0;
}

/* The loader adds the load address to these, except where they are read-only. */
void *dynamic_table(const struct link_map *module, int64_t tag) {
    uint64_t value = dynamic_number(module, tag);
    return (void *)(value && value < module->l_addr ? value + module->l_addr : value);
}

/* In place of a symbol's value, these ask for its default version, for another, or for a use of it.
 */
enum { DEFAULT_VERSION, OLD_VERSION, UNDEFINED };

static Elf64_Sym *defines(const struct link_map *module, uint32_t index, const char *name,
                          uint64_t value) {
    enum { VERSION_HIDDEN = 0x8000 };
    Elf64_Sym *symbol = (Elf64_Sym *)dynamic_table(module, DT_SYMTAB) + index;
    const uint16_t *versions = dynamic_table(module, DT_VERSYM);
    uint64_t version = versions && versions[index] & VERSION_HIDDEN ? OLD_VERSION : DEFAULT_VERSION;
    bool is_defined = symbol->st_shndx != SHN_UNDEF;
    if (value == UNDEFINED
            ? is_defined
            : !is_defined || !symbol->st_value || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
                  (value != symbol->st_value && value != version))
        return NULL;
    const char *names = dynamic_table(module, DT_STRTAB);
    return dynamic_same_name(names + symbol->st_name, name) ? symbol : NULL;
}

struct gnu_hash_table {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
    uint64_t filter[]; /* then the buckets, then a hash for each symbol */
};

Elf64_Sym *dynamic_alias(const struct link_map *module, const char *name, uint64_t value) {
    const struct gnu_hash_table *gnu = dynamic_table(module, DT_GNU_HASH);
    Elf64_Sym *symbol = NULL;
    if (!gnu) {
        const uint32_t *old =
            dynamic_table(module, DT_HASH); /* its second word counts the symbols */
        for (uint32_t i = 1; old && i < old[1] && !symbol; i++)
            symbol = defines(module, i, name, value);
        return symbol;
    }
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++) hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = (const uint32_t *)(gnu->filter + gnu->filter_words);
    uint32_t index = gnu->bucket_count ? buckets[hash % gnu->bucket_count] : 0;
    for (bool last = !index; !last && !symbol; index++) {
        uint32_t link = buckets[gnu->bucket_count + index - gnu->first_symbol];
        if ((link | 1) == (hash | 1)) symbol = defines(module, index, name, value);
        last = link & 1;
    }
    return symbol;
}

Elf64_Sym *dynamic_symbol(const struct link_map *module, const char *name) {
    return dynamic_alias(module, name, DEFAULT_VERSION);
}

Elf64_Sym *dynamic_old_symbol(const struct link_map *module, const char *name) {
    return dynamic_alias(module, name, OLD_VERSION);
}

void dynamic_see_through(void *(*given)(const Elf64_Sym *symbol)) {
    STORE_RELEASE(real_function_of, given);
}

bool dynamic_is_loader(const struct link_map *module) {
    return module && dynamic_symbol(module, "_dl_rtld_di_serinfo");
}

static void *address_of(const struct link_map *module, const Elf64_Sym *symbol) {
    if (!symbol) return NULL;
    /* In this order, a value that bindings_point has changed is always seen through. */
    Elf64_Addr value = __atomic_load_n(&symbol->st_value, __ATOMIC_ACQUIRE);
    __auto_type real_of = LOAD_ACQUIRE(real_function_of);
    void *address = (real_of ? real_of(symbol) : NULL) ?: (void *)(module->l_addr + value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

void *dynamic_address(const struct link_map *module, const char *name) {
    return address_of(module, dynamic_symbol(module, name));
}

static void *search_from(const struct link_map *module, const char *name) {
    void *address = NULL;
    for (; module && !address; module = module->l_next) address = dynamic_address(module, name);
    return address;
}

void *dynamic_first(const char *name) {
    return search_from(dynamic_executable(), name);
}

bool dynamic_is_part_of_libc(const struct link_map *module) {
    return module == libc_module || dynamic_symbol(module, "__pthread_get_minstack") ||
           dynamic_symbol(module, "dlvsym");
}

/* Where heaptag was loaded late, any other library after libc may be unloaded. */
const struct link_map *dynamic_next_module(const char *name) {
    bool past_libc = false;
    for (const struct link_map *module =
             (ahead_of_libc ? own_module : dynamic_executable())->l_next;
         module; module = module->l_next) {
        if (module != own_module &&
            (dynamic_symbol(module, name) || dynamic_old_symbol(module, name)) &&
            (ahead_of_libc || !past_libc || dynamic_is_part_of_libc(module)))
            return module;
        past_libc |= module == libc_module;
    }
    return NULL;
}

void *dynamic_next(const char *name) {
    if (ahead_of_libc) return search_from(own_module->l_next, name);
    const struct link_map *module = dynamic_next_module(name);
    return module ? dynamic_address(module, name) : NULL;
}

void *dynamic_next_oldest(const char *name) {
    const struct link_map *module = dynamic_next_module(name);
    return module ? address_of(module,
                               dynamic_old_symbol(module, name) ?: dynamic_symbol(module, name))
                  : NULL;
}

void dynamic_each_export(const struct link_map *module,
                         void (*visit)(void *context, const char *name, Elf64_Sym *symbol),
                         void *context) {
    const struct gnu_hash_table *gnu = dynamic_table(module, DT_GNU_HASH);
    Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    for (uint32_t bucket = 0; gnu && bucket < gnu->bucket_count; bucket++) {
        const uint32_t *buckets = (const uint32_t *)(gnu->filter + gnu->filter_words);
        uint32_t index = buckets[bucket];
        for (bool last = !index; !last; index++) {
            if (symbols[index].st_value)
                visit(context, names + symbols[index].st_name, &symbols[index]);
            last = buckets[gnu->bucket_count + index - gnu->first_symbol] & 1;
        }
    }
}

void dynamic_each_import(const struct link_map *module,
                         void (*visit)(void *context, struct import import), void *context) {
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    const struct {
        const Elf64_Rela *rows;
        size_t first; /* those before it name no symbol */
        size_t bytes;
    } lists[] = {
        {dynamic_table(module, DT_RELA), dynamic_number(module, DT_RELACOUNT),
         dynamic_number(module, DT_RELASZ)},
        {dynamic_table(module, DT_JMPREL), 0, dynamic_number(module, DT_PLTRELSZ)},
    };
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        for (size_t i = lists[list].first; i < lists[list].bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *row = &lists[list].rows[i];
            if (!cpu_is_import(ELF64_R_TYPE(row->r_info)) || row->r_addend) continue;
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(row->r_info)];
            visit(context, (struct import){module, names + symbol->st_name, symbol,
                                           (void **)(module->l_addr + row->r_offset)});
        }
    }
}

static void cross_off(void *wanted, struct import import) {
    const char **name = wanted;
    if (*name && import.symbol->st_shndx == SHN_UNDEF && dynamic_same_name(import.name, *name))
        *name = NULL;
}

/* GNU's hash table leaves out the undefined symbols whose address is not taken, so those come
 * first; unless it is empty. */
bool dynamic_needs(const struct link_map *module, const char *name) {
    const struct gnu_hash_table *gnu = dynamic_table(module, DT_GNU_HASH);
    if (!gnu || gnu->first_symbol <= 1) {
        dynamic_each_import(module, cross_off, &name);
        return !name;
    }
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    for (uint32_t i = 1; i < gnu->first_symbol; i++)
        if (dynamic_same_name(names + symbols[i].st_name, name)) return true;
    return dynamic_alias(module, name, UNDEFINED);
}

struct dynamic_window dynamic_sealed_window(const struct link_map *module) {
    struct segments segments = dynamic_segments(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++) {
        uintptr_t start = module->l_addr + row->p_vaddr;
        if (row->p_type == PT_GNU_RELRO)
            return (struct dynamic_window){
                page_of(start), page_of(start + row->p_memsz) - page_of(start), true, false};
    }
    return (struct dynamic_window){.read_only = true};
}

struct dynamic_window dynamic_window_at(const struct link_map *module, uintptr_t address) {
    struct dynamic_window sealed = dynamic_sealed_window(module);
    if (address - sealed.start < sealed.size) return sealed;
    struct segments segments = dynamic_segments(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++) {
        uintptr_t start = module->l_addr + row->p_vaddr;
        if (row->p_type == PT_LOAD && address - start < row->p_memsz && !(row->p_flags & PF_X))
            return (struct dynamic_window){page_of(start),
                                           whole_pages(start + row->p_memsz) - page_of(start),
                                           !(row->p_flags & PF_W), false};
    }
    return (struct dynamic_window){.read_only = true};
}

bool dynamic_window_open(struct dynamic_window *window) {
    if (window->size && window->read_only && !window->opened)
        window->opened =
            OS_CALL(SYS_mprotect, window->start, window->size, PROT_READ | PROT_WRITE) == 0;
    return window->opened || !window->read_only;
}

void dynamic_window_close(struct dynamic_window *window) {
    if (window->opened) OS_CALL(SYS_mprotect, window->start, window->size, PROT_READ);
    window->opened = false;
}

bool dynamic_patch_all(const struct link_map *module, void *const *words, size_t count,
                       uintptr_t value) {
    if (!count) return true;
    struct dynamic_window window = dynamic_window_at(module, (uintptr_t)words[0]);
    if (!dynamic_window_open(&window)) return false;
    for (size_t i = 0; i < count; i++)
        __atomic_store_n((uintptr_t *)words[i], value, __ATOMIC_RELEASE);
    dynamic_window_close(&window);
    return true;
}

bool dynamic_patch(const struct link_map *module, void *word, uintptr_t value) {
    return dynamic_patch_all(module, &word, 1, value);
}

void dynamic_hide(const struct link_map *module) {
    struct gnu_hash_table *gnu = dynamic_table(module, DT_GNU_HASH);
    for (uint32_t i = 0; gnu && i < gnu->filter_words; i++)
        dynamic_patch(module, &gnu->filter[i], 0);
}
