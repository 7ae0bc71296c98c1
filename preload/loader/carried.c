#include "preload/loader/carried.h"

#include "preload/loader/dynamic.h"
#include "tagger/base/os.h"

#include <string.h>
#include <sys/mman.h>

enum { PACKED_RELOCATIONS_SIZE = 35, PACKED_RELOCATIONS = 36 }; /* DT_RELRSZ and DT_RELR */

static long do_nothing(void) {
    return 0;
}

/* libunwind allocates its address space once, and never frees it. */
static void *allocate(size_t size) {
    return os_map(size);
}

static void *allocate_array(size_t count, size_t size) {
    return os_map(count * size);
}

static void *map(void *place __attribute__((unused)), size_t size) {
    return os_map(size) ?: MAP_FAILED;
}

static long call_kernel(long number, void *place, size_t size) {
    return number == SYS_mmap ? (long)map(place, size) : -1;
}

static void *bind_import(const char *name) {
    static const struct {
        const char *name;
        const void *stand_in; /* NULL for libc's own */
    } harmless[] = {
        {"malloc", allocate},
        {"calloc", allocate_array},
        {"mmap", map},
        {"mmap64", map},
        {"syscall", call_kernel},
        {"__errno_location", NULL},
        {"getpagesize", NULL},
        {"sysconf", NULL},
        {"memchr", NULL},
        {"memcmp", NULL},
        {"memcpy", NULL},
        {"__memcpy_chk", NULL},
        {"memmove", NULL},
        {"__memmove_chk", NULL},
        {"memset", NULL},
        {"__memset_chk", NULL},
        {"strcmp", NULL},
        {"strlen", NULL},
        /* These must not return. */
        {"abort", NULL},
        {"__assert_fail", NULL},
        {"__stack_chk_fail", NULL},
    };
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        if (strcmp(name, harmless[i].name) == 0)
            return (void *)harmless[i].stand_in ?: dynamic_address(dynamic_libc(), name);
    return do_nothing;
}

/* Code and constants already lie at their addresses. Data lies a little earlier in the file. */
static bool place_segment(const struct carried *library, const Elf64_Phdr *segment) {
    if (!(segment->p_flags & PF_W)) return segment->p_offset == segment->p_vaddr;
    char *start = library->start + segment->p_vaddr;
    char *filled = start + segment->p_filesz;
    char *end = start + segment->p_memsz;
    uintptr_t first_page = page_of((uintptr_t)start);
    if (end > library->room_end ||
        OS_CALL(SYS_mprotect, first_page, (uintptr_t)end - first_page, PROT_READ | PROT_WRITE) < 0)
        return false;
    memmove(start, library->start + segment->p_offset, segment->p_filesz);
    if (end > library->file_end) end = library->file_end;
    if (end > filled) memset(filled, 0, (size_t)(end - filled));
    return true;
}

static void relocate(const struct link_map *module, int64_t table, int64_t size) {
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    const Elf64_Rela *rows = dynamic_table(module, table);
    for (size_t i = 0; i < dynamic_number(module, size) / sizeof *rows; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(rows[i].r_info)];
        uintptr_t value = module->l_addr + symbol->st_value;
        if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
            value = (uintptr_t)bind_import(names + symbol->st_name);
        /* A relative relocation names symbol 0, whose value is 0. Those for TLS are never used. */
        *(uintptr_t *)(module->l_addr + rows[i].r_offset) = value + (uintptr_t)rows[i].r_addend;
    }
}

/* An even row is the offset of a word to relocate. An odd one has a bit for each of the next 63. */
static void relocate_packed(const struct link_map *module) {
    const uint64_t *rows = dynamic_table(module, PACKED_RELOCATIONS);
    uintptr_t *next = (uintptr_t *)module->l_addr;
    for (size_t i = 0; i < dynamic_number(module, PACKED_RELOCATIONS_SIZE) / sizeof *rows; i++) {
        bool is_bitmap = rows[i] & 1;
        if (!is_bitmap) next = (uintptr_t *)(module->l_addr + rows[i]);
        for (uint64_t bits = is_bitmap ? rows[i] >> 1 : 1; bits; bits &= bits - 1)
            next[__builtin_ctzl(bits)] += module->l_addr;
        next += is_bitmap ? 63 : 1;
    }
}

bool carried_link(const struct carried *library, struct link_map *module) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)library->start;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(library->start + header->e_phoff);
    *module = (struct link_map){.l_addr = (uintptr_t)library->start};
    /* An attach after a detach finds it linked. */
    static LASTING const struct carried *linked[2];
    bool done = linked[0] == library || linked[1] == library;
    /* From the last, since a segment may move over the file's later bytes. */
    for (const Elf64_Phdr *segment = segments + header->e_phnum; segment-- > segments;) {
        if (segment->p_type == PT_LOAD && !done && !place_segment(library, segment)) return false;
        if (segment->p_type == PT_DYNAMIC)
            module->l_ld = (Elf64_Dyn *)(library->start + segment->p_vaddr);
    }
    if (done) return true;
    linked[linked[0] != NULL] = library;
    relocate(module, DT_RELA, DT_RELASZ);
    relocate(module, DT_JMPREL, DT_PLTRELSZ);
    relocate_packed(module);
    return true;
}
