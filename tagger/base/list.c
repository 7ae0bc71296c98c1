#include "tagger/base/list.h"

#include "tagger/base/os.h"

#include <sys/mman.h>

enum { HUGE_PAGES_FROM = 8 << 20 };

/* A scan reads its long lists all over, and would spend much of its time finding their pages. */
bool list_grow(struct region *memory, size_t bytes) {
    if (!memory->capacity) memory->capacity = LIST_BYTES_MAX;
    if (!region_grow(memory, bytes)) return false;
    if (bytes > HUGE_PAGES_FROM) OS_CALL(SYS_madvise, memory->start, memory->mapped, MADV_HUGEPAGE);
    return true;
}
