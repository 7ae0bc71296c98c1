#include "preload/hooks/code.h"

#include "preload/loader/dynamic.h"
#include "tagger/cpu/cpu.h"
#include "tagger/patching/cpu.h"

#include <sys/mman.h>

bool code_may_be_running;

static void *try_mapping(uintptr_t near, uintptr_t place, size_t size) {
    long start = OS_CALL(SYS_mmap, place, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (start < 0) return NULL;
    if ((uintptr_t)start - near + STUB_REACH < 2 * (uintptr_t)STUB_REACH) return (void *)start;
    os_unmap((void *)start, size);
    return NULL;
}

void *code_map_near(uintptr_t address, size_t size) {
    /* The kernel's choice is near the libraries. Above an executable, its heap needs the room. */
    void *start = try_mapping(address, 0, size);
    for (uintptr_t below = size + PAGE_BYTES; !start && below < STUB_REACH && below < address;
         below += below / 4)
        start = try_mapping(address, page_of(address - below), size);
    return start;
}

bool code_seal(void *start, size_t size) {
    return OS_CALL(SYS_mprotect, start, size, PROT_READ | PROT_EXEC) == 0;
}

static bool replace_with_copy(uintptr_t start, size_t size, code_editor *edit, void *context) {
    volatile uint64_t *copy = os_map(size);
    if (!copy) return false;
    for (size_t i = 0; i < size / sizeof *copy; i++) copy[i] = ((const uint64_t *)start)[i];
    edit(context, (uintptr_t)copy - start);
    bool replaced =
        code_seal((void *)copy, size) &&
        OS_CALL(SYS_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) >= 0;
    if (!replaced) os_unmap((void *)copy, size);
    return replaced;
}

bool code_edit(const struct link_map *module, const Elf64_Phdr *segment, code_editor *edit,
               void *context) {
    uintptr_t start = page_of(module->l_addr + segment->p_vaddr);
    uintptr_t end = module->l_addr + segment->p_vaddr + segment->p_memsz;
    size_t size = whole_pages(end - start);
    bool sealed = !(segment->p_flags & PF_W);
    if (code_may_be_running) return sealed && replace_with_copy(start, size, edit, context);
    if (sealed && OS_CALL(SYS_mprotect, start, size, PROT_READ | PROT_WRITE) != 0) return false;
    edit(context, 0);
    /* Not through OS_CALL, which would refuse had another thread confined itself meanwhile. */
    if (!sealed ||
        cpu_system_call(SYS_mprotect, (long)start, (long)size, PROT_READ | PROT_EXEC, 0, 0, 0) == 0)
        return true;
    /* SELinux may let memory be executable, but not a file's pages once they are written. */
    return replace_with_copy(start, size, edit, context);
}

const Elf64_Phdr *code_segment(const struct link_map *module, uintptr_t address) {
    struct segments segments = dynamic_segments(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++)
        if (row->p_type == PT_LOAD && row->p_flags & PF_X &&
            address - module->l_addr - row->p_vaddr < row->p_memsz)
            return row;
    return NULL;
}
