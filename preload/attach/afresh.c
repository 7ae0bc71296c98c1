#include "preload/attach/afresh.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"

#include <string.h>
#include <sys/mman.h>

extern INTERNAL char lasting_start[] __asm__("__start_lasting");
extern INTERNAL char lasting_end[] __asm__("__stop_lasting");

/* The library's variables: those with a first value lie before `zeroed`. */
static LASTING struct {
    uintptr_t start, zeroed, end;
    uintptr_t *first_values;
} variables;

static const Elf64_Phdr *last_segment(uint32_t type) {
    struct segments segments = dynamic_segments(dynamic_own_module());
    const Elf64_Phdr *row = segments.rows + segments.count - 1;
    while (row->p_type != type) row--;
    return row;
}

static uintptr_t whole_words(uintptr_t bytes) {
    return (bytes + sizeof bytes - 1) & -sizeof bytes;
}

bool afresh_remember(void) {
    if (variables.first_values) return true;
    const Elf64_Phdr *data = last_segment(PT_LOAD);
    struct dynamic_window sealed = dynamic_sealed_window(dynamic_own_module());
    uintptr_t start = dynamic_own_module()->l_addr + data->p_vaddr;
    variables.start =
        whole_words(sealed.start + sealed.size > start ? sealed.start + sealed.size : start);
    variables.zeroed = whole_words(start + data->p_filesz);
    variables.end = start + data->p_memsz;
    size_t size = variables.zeroed - variables.start;
    variables.first_values = os_map(size);
    return variables.first_values && memcpy(variables.first_values, (void *)variables.start, size);
}

struct errand_storage afresh_storage(void) {
    const Elf64_Phdr *storage = last_segment(PT_TLS);
    uintptr_t image = dynamic_own_module()->l_addr + storage->p_vaddr;
    int64_t own = (char *)&self - (char *)__builtin_thread_pointer();
    return (struct errand_storage){own - CPU_OFFSET_IN_STORAGE(self),
                                   own + (int64_t)offsetof(struct self, gate), image,
                                   storage->p_filesz, storage->p_memsz};
}

/* Whole pages go back to the kernel. The first may be the file's, which would come back as it is
 * there. */
static void zero(uintptr_t start, uintptr_t end) {
    uintptr_t first = whole_pages(start), last = page_of(end);
    if (first >= last || OS_CALL(SYS_madvise, first, last - first, MADV_DONTNEED) < 0)
        first = last = end;
    memset((void *)start, 0, first - start);
    memset((void *)last, 0, end - last);
}

void afresh_reset(bool unmap) {
    struct region_list regions = {0};
    if (unmap) regions_list(&regions);
    /* By words, since a wrapper that the program kept a pointer to may be reading them. */
    for (uintptr_t at = variables.start; at < variables.zeroed; at += sizeof at)
        if (at + sizeof at <= (uintptr_t)lasting_start || at >= (uintptr_t)lasting_end)
            *(volatile uintptr_t *)at = variables.first_values[(at - variables.start) / sizeof at];

    /* These can't be LASTING: one is in a large structure, and the other must be anonymous memory.
     */
    struct range {
        uintptr_t start, end;
    } kept[] = {{(uintptr_t)&profiler.prepare, (uintptr_t)(&profiler.state + 1)},
                {(uintptr_t)&fork_page, (uintptr_t)(&fork_page + 1)}};
    bool swapped = kept[0].start > kept[1].start;
    zero(variables.zeroed, kept[swapped].start);
    zero(kept[swapped].end, kept[!swapped].start);
    zero(kept[!swapped].end, variables.end);
    fork_page.pid = 0;
    for (size_t i = 0; i < regions.count; i++)
        os_unmap(regions.rows[i].start, regions.rows[i].size);
}
