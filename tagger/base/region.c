#include "tagger/base/region.h"

#include "tagger/base/os.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum { LARGEST_STEP = 4 << 20 };

static struct region *_Atomic listed[REGIONS_LISTED];
static _Atomic uint64_t area_used;
static uint32_t forks;

static void relist(struct region *from, struct region *to) {
    for (unsigned i = 0; i < REGIONS_LISTED; i++) {
        struct region *expected = from;
        if (LOAD_RELAXED(listed[i]) == from &&
            atomic_compare_exchange_strong(&listed[i], &expected, to))
            return;
    }
}

static uintptr_t next_place(size_t capacity) {
    uint64_t used = atomic_fetch_add(&area_used, whole_pages(capacity) + PAGE_BYTES);
    return OWN_AREA_START +
           (os_random_shift() + used) % (REGIONS_AREA_SIZE - whole_pages(capacity));
}

/* Valgrind, for one, gives the place that is asked for but lets nothing grow there. */
static bool can_grow(long start, size_t *size) {
    static _Atomic bool seen_to_grow;
    if (!seen_to_grow && OS_CALL(SYS_mremap, start, *size, 2 * *size, 0) == start) {
        *size *= 2;
        seen_to_grow = true;
    }
    return seen_to_grow;
}

static long map_first(struct region *region, int flags, int descriptor, uint64_t offset) {
    int access = PROT_READ | PROT_WRITE;
    uintptr_t place = next_place(region->capacity);
    size_t size = PAGE_BYTES;
    long start = os_map_unlocked(place, size, access, flags, descriptor, offset);
    if (start >= 0 &&
        ((uintptr_t)start != place || (region->capacity > size && !can_grow(start, &size)))) {
        /* Among other mappings there is no room to grow: take as much as can be had at once. It
         * stays closed until it is needed, or a leak checker would read it all. */
        access = PROT_NONE;
        os_unmap((void *)start, size);
        size = whole_pages(region->capacity);
        while ((start = os_map_unlocked(0, size, access, flags, descriptor, offset)) < 0 &&
               size > PAGE_BYTES)
            size = whole_pages(size / 4);
    }
    if (start < 0) return start;
    region->start = (char *)start;
    region->mapped = size;
    region->reserved = access == PROT_NONE;
    relist(NULL, region);
    return 0;
}

long region_open_file(struct region *region, int descriptor, uint64_t offset) {
    long result = map_first(region, MAP_SHARED, descriptor, offset);
    if (result < 0) return result;
    region->in_file = true;
    return 0;
}

void region_close(struct region *region) {
    if (region->start) {
        relist(region, NULL);
        os_unmap(region->start, region->mapped);
    }
    *region = REGION(region->capacity);
}

/* On a full disk this fails, where a store would raise SIGBUS. */
static bool back_with_disk(char *start, size_t size) {
    enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which older headers lack */
    long result = OS_CALL(SYS_madvise, start, size, POPULATE_WRITE);
    if (result != -EINVAL) return result == 0;
    /* Before Linux 5.14: a futex operation that adds zero to a word has the kernel write its page.
     */
    for (char *page = start; page < start + size; page += PAGE_BYTES)
        if (OS_CALL(SYS_futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0)
            return false;
    return true;
}

static bool extend(struct region *region, size_t size) {
    if (!region->start && map_first(region, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) < 0)
        return false;
    size_t ready = LOAD_RELAXED(region->ready);
    /* Read-ahead would fill the page cache with the file's holes. */
    if (region->in_file && !ready) OS_CALL(SYS_madvise, region->start, region->mapped, MADV_RANDOM);
    if (size > region->mapped) {
        /* Naming only the last page lets it work where the mapping has been split. */
        char *last_page = region->start + region->mapped - PAGE_BYTES;
        if (OS_CALL(SYS_mremap, last_page, PAGE_BYTES, PAGE_BYTES + size - region->mapped, 0) < 0)
            return false;
        region->mapped = size;
    }
    if (region->reserved &&
        OS_CALL(SYS_mprotect, region->start + ready, size - ready, PROT_READ | PROT_WRITE) < 0)
        return false;
    if (region->in_file && !back_with_disk(region->start + ready, size - ready)) return false;
    STORE_RELEASE(region->ready, size);
    return true;
}

bool region_grow(struct region *region, size_t size) {
    if (size > region->capacity) return false;
    lock_take_in(&region->lock, forks);
    bool reached = size <= LOAD_RELAXED(region->ready);
    if (!reached) {
        size_t step = region->in_file ? size / 8 : size;
        size_t ample = size + (step < LARGEST_STEP ? step : LARGEST_STEP);
        reached = extend(region, whole_pages(ample < region->capacity ? ample : region->capacity));
    }
    lock_release(&region->lock);
    return reached;
}

struct regions_resident regions_resident(void) {
    unsigned char pages[8192] = {0};
    struct regions_resident resident = {0};
    for (unsigned i = 0; i < REGIONS_LISTED; i++) {
        struct region *region = LOAD_ACQUIRE(listed[i]);
        size_t count = region ? LOAD_ACQUIRE(region->ready) / PAGE_BYTES : 0;
        for (size_t first = 0; first < count; first += sizeof pages) {
            size_t batch = count - first < sizeof pages ? count - first : sizeof pages;
            if (OS_CALL(SYS_mincore, region->start + first * PAGE_BYTES, batch * PAGE_BYTES, pages))
                return (struct regions_resident){0};
            int64_t bytes = 0;
            for (size_t page = 0; page < batch; page++)
                bytes += pages[page] & 1 ? (int64_t)PAGE_BYTES : 0;
            resident.bytes += bytes;
            if (region->in_file) resident.in_file_bytes += bytes;
        }
    }
    return resident;
}

void regions_list(struct region_list *list) {
    for (unsigned i = 0; i < REGIONS_LISTED; i++) {
        const struct region *region = LOAD_RELAXED(listed[i]);
        if (!region) continue;
        list->rows[list->count].start = region->start;
        list->rows[list->count++].size = region->mapped;
    }
}

void regions_after_fork(void) {
    forks++;
}
