#include "preload/wrap/memory/mmap.h"

#include "preload/allocators/allocators.h"
#include "preload/heap/count.h"
#include "preload/loader/dynamic.h"
#include "preload/output/timeline.h"
#include "preload/scripts/scripts.h"
#include "tagger/memory/mappings.h"

#include <stdarg.h>
#include <sys/mman.h>

static struct range_map map;

void mmap_open(void) {
    range_map_open(&map, &profiler.heap.ledger);
}

/* An allocator's constructor maps memory before the start, which is no place to bring it on. */
static bool may_count(void) {
    if (self.shared || lock_any_held() || gate_is_shut_for_own_work()) return false;
    if (profiler.state == PROFILER_UNSTARTED) return true;
    int saved_errno = errno;
    bool ready = gate_is_shut() ? LOAD_ACQUIRE(fork_page.generation) != 0 : profiler_ready();
    errno = saved_errno;
    return ready;
}

/* glibc's allocator calls the kernel past these wrappers. Others also map from threads of their
 * own.
 */
static bool is_allocator(const struct wrapper_frame *frame) {
    return gate_is_shut() || allocators_own_code(frame->return_address) ||
           (!next.is_glibc && dynamic_module_at((void *)frame->return_address) == next.module);
}

/* Gives back `start`. */
static void *count_mapping(const struct wrapper_frame *frame, void *start, size_t size,
                           enum mapping_kind kind) {
    if (start == MAP_FAILED || !may_count()) return start;
    if (is_allocator(frame)) {
        range_map_add(&map, (uintptr_t)start, size, 0, kind);
        return start;
    }
    struct worker *worker = worker_enter(frame);
    if (!worker) return start;
    range_map_add(&map, (uintptr_t)start, size, count_cell(worker, frame), kind);
    timeline_tick();
    worker_leave(worker);
    return start;
}

static enum mapping_kind kind_of(int flags) {
    if (!(flags & MAP_ANONYMOUS)) return MAPPING_FILE;
    return (flags & MAP_TYPE) == MAP_PRIVATE ? MAPPING_ANONYMOUS : MAPPING_SHARED;
}

/* The result passes through a volatile so that the wrapper's frame outlasts the count. */
#define DEFINE_MMAP(name)                                                                         \
    EXPORT void *name(void *wanted, size_t size, int access, int flags, int file, off_t offset) { \
        void *start = NEXT(name)(wanted, size, access, flags, file, offset);                      \
        void *volatile counted = count_mapping(WRAPPER_FRAME(), start, size, kind_of(flags));     \
        return counted;                                                                           \
    }

DEFINE_MMAP(mmap)
DEFINE_MMAP(mmap64)

/* The kernel refuses any other range whole, and then nothing may be removed. */
static bool is_range(const void *start, size_t size) {
    uintptr_t address = (uintptr_t)start;
    return size && address % PAGE_BYTES == 0 &&
           !((address | size | (address + size)) >> ADDRESS_BITS);
}

EXPORT int munmap(void *start, size_t size) {
    if (!is_range(start, size) || !may_count()) return NEXT(munmap)(start, size);
    scripts_before_unmap();
    struct range_record piece = range_map_remove(&map, (uintptr_t)start, size);
    int result = NEXT(munmap)(start, size);
    if (result != 0)
        range_map_restore(&map, piece);
    else if (piece.mapping)
        timeline_tick();
    return result;
}

/* As with realloc, the old mapping ends and the new one is the caller's. */
EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list more;
    va_start(more, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(more, void *) : NULL;
    va_end(more);
    if (!may_count()) return NEXT(mremap)(old, old_size, size, flags, wanted);

    /* Of several neighbours only one could be put back, so the rest go once it has succeeded. */
    struct range_record first = range_map_find(&map, (uintptr_t)old);
    bool ends = is_range(old, old_size) && !(flags & MREMAP_DONTUNMAP);
    size_t held = ends && first.end ? first.end - (uintptr_t)old : 0;
    struct range_record piece =
        range_map_remove(&map, (uintptr_t)old, held < old_size ? held : old_size);
    void *start = NEXT(mremap)(old, old_size, size, flags, wanted);
    if (start == MAP_FAILED)
        range_map_restore(&map, piece);
    else if (ends && held < old_size)
        range_map_remove(&map, (uintptr_t)old + held, old_size - held);
    void *volatile counted = count_mapping(WRAPPER_FRAME(), start, size, first.kind);
    return counted;
}
