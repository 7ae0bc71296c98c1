/* Reading a picture's memory. Only pages that are in use are read, since reading any other would
 * make the kernel bring it in. /proc/PID/mem is used because process_vm_readv pins the pages that
 * it reads, which makes the kernel copy those that two processes share. */
#include "tagger/scan/picture.h"

#include "tagger/base/os.h"
#include "tagger/memory/pagemap.h"

const struct picture_area *picture_area_at(const struct picture *picture, uint64_t address) {
    const struct picture_area *areas = picture->areas.rows;
    size_t count = rows_starting_by(areas, picture->areas.count, address);
    return count && address < areas[count - 1].end ? &areas[count - 1] : NULL;
}

static bool read_memory(int memory, uint64_t address, void *into, size_t size) {
    if (memory >= 0) return OS_CALL(SYS_pread64, memory, into, size, address) == (long)size;
    for (uint64_t page = page_of(address); page < address + size; page += PAGE_BYTES)
        if (!os_can_read(page)) return false;
    memcpy(into, (const void *)address, size);
    return true;
}

bool picture_read_plainly(const struct picture *picture, uint64_t address, void *into,
                          size_t size) {
    return read_memory(picture->frozen.memory, address, into, size);
}

/* Without the page map, a private page that is not in memory may be in swap. */
static void guess_uses(const struct picture_area *area, uint64_t start, size_t count,
                       uint8_t *uses) {
    bool holds = !area->closed && (area->writable || !area->inode);
    if (!holds || OS_CALL(SYS_mincore, start, count * PAGE_BYTES, uses) < 0) memset(uses, 0, count);
    for (size_t i = 0; holds && i < count; i++)
        uses[i] = uses[i] & 1 ? PAGE_RESIDENT : area->shared ? PAGE_UNUSED : PAGE_SWAPPED;
}

static bool find_uses(int pagemap, const struct picture_area *area, uint64_t start, size_t count,
                      uint8_t *uses) {
    uint64_t entries[WINDOW_PAGES] = {0};
    if (pagemap < 0) return guess_uses(area, start, count, uses), true;
    long got = OS_CALL(SYS_pread64, pagemap, entries, count * sizeof *entries,
                       start / PAGE_BYTES * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        uses[i] = entries[i] & (PAGEMAP_GUARD | (area->shared ? 0 : PAGEMAP_OF_FILE)) ? PAGE_UNUSED
                  : entries[i] & PAGEMAP_PRESENT ? PAGE_RESIDENT
                  : entries[i] & PAGEMAP_SWAPPED ? PAGE_SWAPPED
                                                 : PAGE_UNUSED;
    return got == (long)(count * sizeof *entries);
}

static size_t window_pages(const struct picture_area *area, uint64_t start) {
    size_t left = (area->end - start) / PAGE_BYTES;
    return left < WINDOW_PAGES ? left : WINDOW_PAGES;
}

/* The end of the run of used pages that starts at `first`. */
static size_t run_end(const uint8_t *uses, size_t first, size_t count) {
    while (first < count && uses[first]) first++;
    return first;
}

static void read_run(struct picture *picture, int memory, uint64_t start, char *into, size_t size) {
    if (read_memory(memory, start, into, size)) return;
    for (size_t at = 0; at < size; at += PAGE_BYTES) {
        if (read_memory(memory, start + at, into + at, PAGE_BYTES)) continue;
        memset(into + at, 0, PAGE_BYTES);
        picture->unread_bytes += PAGE_BYTES;
    }
}

bool picture_save(struct picture *picture, struct picture_area *area) {
    area->source = AREA_SAVED;
    for (uint64_t start = area->start; start < area->end; start += WINDOW_PAGES * PAGE_BYTES) {
        uint8_t uses[WINDOW_PAGES] = {0};
        size_t count = window_pages(area, start);
        if (!find_uses(picture->live.pagemap, area, start, count, uses))
            picture->unread_bytes += count * PAGE_BYTES;
        for (size_t first = 0, end; first < count; first = end + 1) {
            if ((end = run_end(uses, first, count)) == first) continue;
            struct saved_run run = {start + first * PAGE_BYTES, start + end * PAGE_BYTES,
                                    picture->saved.count};
            if (!list_resize(&picture->saved, run.at + run.end - run.start) ||
                !list_push(&picture->runs, run))
                return false;
            read_run(picture, picture->live.memory, run.start, picture->saved.rows + run.at,
                     run.end - run.start);
        }
    }
    return true;
}

static struct page saved_page(const struct picture *picture, uint64_t page) {
    size_t count = rows_starting_by(picture->runs.rows, picture->runs.count, page);
    const struct saved_run *run = count ? &picture->runs.rows[count - 1] : NULL;
    if (!run || page >= run->end) return (struct page){0};
    return (struct page){PAGE_RESIDENT, picture->saved.rows + run->at + (page - run->start)};
}

static void load_window(struct picture *picture, const struct picture_area *area, uint64_t start) {
    struct memory_files files = area->source == AREA_MOVING ? picture->live : picture->frozen;
    size_t count = window_pages(area, start);
    picture->window_start = start;
    picture->window_end = start + count * PAGE_BYTES;
    if (!find_uses(files.pagemap, area, start, count, picture->window_uses))
        picture->unread_bytes += count * PAGE_BYTES;
    for (size_t first = 0, end; first < count; first = end + 1)
        if ((end = run_end(picture->window_uses, first, count)) > first)
            read_run(picture, files.memory, start + first * PAGE_BYTES,
                     picture->window.rows + first * PAGE_BYTES, (end - first) * PAGE_BYTES);
}

struct page picture_page(struct picture *picture, uint64_t address) {
    uint64_t page = page_of(address);
    if (page < picture->window_start || page >= picture->window_end) {
        const struct picture_area *area = picture_area_at(picture, page);
        if (!area || area->source == AREA_UNREAD) return (struct page){0};
        if (area->source == AREA_SAVED) return saved_page(picture, page);
        load_window(picture, area, page);
    }
    size_t offset = page - picture->window_start;
    enum page_use use = picture->window_uses[offset / PAGE_BYTES];
    return (struct page){use, use ? picture->window.rows + offset : NULL};
}

void picture_read(struct picture *picture, uint64_t address, void *into, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % PAGE_BYTES;
        part = size - done < PAGE_BYTES - offset ? size - done : PAGE_BYTES - offset;
        const char *bytes = picture_page(picture, address + done).bytes;
        if (bytes)
            memcpy((char *)into + done, bytes + offset, part);
        else
            memset((char *)into + done, 0, part);
    }
}

uint64_t picture_word(struct picture *picture, uint64_t address) {
    uint64_t word;
    picture_read(picture, address, &word, sizeof word);
    return word;
}
