/* What a scan knows of allocators: where glibc's memory is, and how much that is free stays
 * resident. Other allocators map theirs through the wrappers, so the ledger has it. */
#include "tagger/scan/scanning.h"

enum {
    ARENA_HEAP_BYTES = 64 << 20,
    CHUNK_ALIGNMENT = 16,
    CHUNK_HEADER = 16, /* of which the first word may be the end of the block before */
    CHUNK_MIN = 32,
};

/* glibc's heap_info, at the start of each heap of a thread's arena. */
struct heap_header {
    uint64_t arena, previous, size, open_size;
};

static bool is_heap_header(const struct heap_header *header, uint64_t start) {
    uint64_t first_heap = header->arena - header->arena % ARENA_HEAP_BYTES;
    return header->arena - first_heap - sizeof *header < 2 * sizeof *header &&
           (header->previous ? header->previous % ARENA_HEAP_BYTES == 0 : first_heap == start) &&
           header->size && header->size <= header->open_size &&
           header->open_size <= ARENA_HEAP_BYTES && header->open_size % PAGE_BYTES == 0;
}

void arenas_find(struct scanning *scanning) {
    struct picture *picture = scanning->picture;
    if (!picture->anchor.is_glibc) return;
    list_each (area, &picture->areas) {
        if (area->inode || !area->writable) continue;
        if (strcmp(picture_text(picture, area->name), "[heap]") == 0) {
            zone_add(scanning, LAYER_ARENAS, (struct zone){area->start, area->end, ZONE_BREAK, 0});
            continue;
        }
        for (uint64_t at = area->start + -area->start % ARENA_HEAP_BYTES; at < area->end;
             at += ARENA_HEAP_BYTES) {
            struct heap_header header;
            picture_read(picture, at, &header, sizeof header);
            if (is_heap_header(&header, at))
                zone_add(scanning, LAYER_ARENAS,
                         (struct zone){at, at + header.open_size, ZONE_ALLOCATOR, 0});
        }
    }
}

/* Where the program has moved the break itself, glibc ends its chunks with some that are too small
 * to be real. */
bool gap_is_chunks(struct scanning *scanning, uint64_t start, uint64_t end, size_t next) {
    const struct blocks *blocks = &scanning->blocks;
    if (end - start < CHUNK_MIN) return true;
    uint64_t chunk = start + -start % CHUNK_ALIGNMENT;
    if (next && block_end(blocks, next - 1) == start) {
        chunk = block_start(blocks, next - 1) - CHUNK_HEADER;
        chunk += picture_word(scanning->picture, chunk + sizeof chunk) & -(uint64_t)CHUNK_ALIGNMENT;
    }
    bool before_block = next < scanning->block_count && block_start(blocks, next) == end;
    if (before_block) end -= CHUNK_HEADER;
    while (chunk < end) {
        uint64_t size = picture_word(scanning->picture, chunk + sizeof size) & -(uint64_t)8;
        if (size < CHUNK_MIN || size % CHUNK_ALIGNMENT || size > end - chunk) return false;
        chunk += size;
    }
    return chunk == end;
}

bool points_at_next_chunk(const struct scanning *scanning, uint64_t word, uint32_t block) {
    return scanning->picture->anchor.is_glibc && word % CHUNK_ALIGNMENT == 0 &&
           word != block_start(&scanning->blocks, block) &&
           word + sizeof word >= block_end(&scanning->blocks, block);
}

/* Other allocators than glibc's have at least four classes of size to each doubling. */
uint64_t block_usable_end(struct scanning *scanning, uint32_t block) {
    enum { CLASSES = 4 };
    const struct blocks *blocks = &scanning->blocks;
    uint64_t start = block_start(blocks, block), size = blocks->facts.rows[block].size, slack;
    if (!scanning->uses_slack) return start + size;
    if (scanning->picture->anchor.is_glibc) {
        uint64_t chunk = picture_word(scanning->picture, start - sizeof chunk);
        slack = (chunk & -(uint64_t)8) - sizeof chunk - size;
        if (slack > 2 * (uint64_t)PAGE_BYTES) slack = 0;
    } else {
        uint64_t step = CHUNK_ALIGNMENT;
        while (size > 2 * step * CLASSES) step *= 2;
        slack = -size % step;
    }
    uint64_t next = block + 1 < scanning->block_count ? block_start(blocks, block + 1) : UINT64_MAX;
    return start + size + slack <= next ? start + size + slack : next;
}

static void count_pinned(struct scanning *scanning, uint32_t block, uint64_t bytes) {
    if (!bytes) return;
    scan_count(scanning, block, FOUND_PINNED, (amount){1, (int64_t)bytes});
    if (block + 1 != scanning->last_pinning)
        scan_count(scanning, block, FOUND_PINNING, block_amount(&scanning->blocks, block));
    scanning->last_pinning = block + 1;
}

/* glibc gives memory back only from the top of a heap, so free memory is pinned by the block above
 * it. Other allocators give back any page that is wholly free, in their own time, so there a block
 * pins only the rest of its pages. Rounding a block up to its size class leaves nothing free. */
void gap_count_free(struct scanning *scanning, uint64_t start, uint64_t end, size_t next) {
    const struct blocks *blocks = &scanning->blocks;
    bool is_glibc = scanning->picture->anchor.is_glibc;
    bool after_block = next && block_end(blocks, next - 1) == start;
    bool before_block = next < scanning->block_count && block_start(blocks, next) == end;
    uint64_t rounding = after_block && !is_glibc ? blocks->facts.rows[next - 1].size / 4 : 0;
    if (end - start < CHUNK_MIN + CHUNK_HEADER / 2 || end - start <= rounding) return;
    uint64_t whole = 0, first_part = 0, last_part = 0;
    for (uint64_t page = page_of(start); page < end; page += PAGE_BYTES) {
        if (picture_page(scanning->picture, page).use != PAGE_RESIDENT) continue;
        if (page + PAGE_BYTES > end)
            last_part = end - (page < start ? start : page);
        else if (page < start)
            first_part = page + PAGE_BYTES - start;
        else
            whole += PAGE_BYTES;
    }
    scanning->free_bytes += whole + first_part + last_part;
    scanning->trimmable_bytes += whole;
    if (after_block && !is_glibc) count_pinned(scanning, (uint32_t)next - 1, first_part);
    if (before_block)
        count_pinned(scanning, (uint32_t)next,
                     is_glibc ? whole + first_part + last_part : last_part);
}
