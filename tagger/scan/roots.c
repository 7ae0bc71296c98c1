/* The roots of a scan: every word outside the blocks, unless its zone is known to be dead or free.
 */
#include "tagger/base/sort.h"
#include "tagger/memory/areas.h"
#include "tagger/scan/scanning.h"

uint32_t roots_add(struct scanning *scanning, struct root root) {
    scan_push(scanning, &scanning->roots, root);
    return (uint32_t)scanning->roots.count - 1;
}

static void add_edge(struct scanning *scanning, uint32_t root, uint32_t vertex) {
    scan_push(scanning, &scanning->root_edges, (struct root_edge){root, vertex});
}

void roots_offer(struct scanning *scanning, uint32_t root, uint64_t word) {
    uint32_t block = blocks_pointed_at(&scanning->blocks, word);
    if (block != NO_BLOCK) add_edge(scanning, root, block);
}

void roots_offer_range(struct scanning *scanning, uint32_t root, uint64_t start, uint64_t end) {
    each_word (word, address, scanning->picture, start, end) roots_offer(scanning, root, word);
}

/* What no symbol covers counts as one variable of its module, whose root is `nameless`. */
static uint32_t root_of_variable(struct scanning *scanning, const struct scan_module *module,
                                 struct variable *variable, uint32_t *nameless, bool faint) {
    uint32_t *root = variable ? &variable->roots[faint] : nameless;
    if (!*root)
        *root = roots_add(
            scanning,
            (struct root){ROOT_VARIABLE, (uint32_t)(module - scanning->modules.rows),
                          variable ? (uint64_t)(variable - scanning->variables.rows) + 1 : 0,
                          faint});
    return *root;
}

/* The executable's thread-local variables lie just below the thread pointer. All threads' copies of
 * one are one root. */
static void read_thread_data(struct scanning *scanning, uint32_t root, uint64_t start,
                             uint64_t end) {
    struct scan_module *module = scanning->thread_data;
    const struct picture_thread *thread =
        &scanning->picture->threads.rows[scanning->roots.rows[root].owner];
    each_word (word, address, scanning->picture, start, end) {
        uint32_t block = blocks_pointed_at(&scanning->blocks, word);
        if (block == NO_BLOCK || scanning->failed) continue;
        uint64_t below = thread->state.thread_pointer - address;
        struct variable *variable =
            module && below - 1 < module->tls_bytes
                ? module_variable_at(scanning, module, module->tls_bytes - below)
                : NULL;
        add_edge(scanning, root_of_variable(scanning, module, variable, &root, false), block);
    }
}

/* libc lists the streams that are open, but it is for the program to close them. */
static bool lists_streams(const struct variable *variable) {
    return variable && strcmp(variable->name, "_IO_list_all") == 0;
}

static void read_data(struct scanning *scanning, const struct zone *zone, uint64_t start,
                      uint64_t end) {
    struct scan_module *module = &scanning->modules.rows[zone->owner];
    uint32_t nameless[2] = {0};
    bool constant = !picture_area_at(scanning->picture, start)->writable;
    each_word (word, address, scanning->picture, start, end) {
        uint32_t block = blocks_pointed_at_by(&scanning->blocks, word, constant);
        if (block == NO_BLOCK || scanning->failed) continue;
        uint64_t in_file = address - module->bias;
        struct variable *variable = module_variable_at(scanning, module, in_file);
        if (zone->use == ZONE_LIBC && lists_streams(variable)) {
            add_edge(scanning, ROOT_STREAMS, block);
        } else if (zone->use == ZONE_LIBC) {
            if (!points_at_next_chunk(scanning, word, block))
                add_edge(scanning, ROOT_RUNTIME, block);
        } else {
            bool faint = may_be_number(&scanning->blocks, block, word, constant);
            uint32_t whole = root_of_variable(scanning, module, variable, &nameless[faint], faint);
            uint32_t part = roots_add(scanning, (struct root){ROOT_WORD, whole, in_file, false});
            add_edge(scanning, whole, scanning->block_count + part);
            add_edge(scanning, part, block);
        }
    }
}

/* A JIT puts pointers in its instructions, at any alignment. */
static void read_code(struct scanning *scanning, uint32_t root, uint64_t start, uint64_t end) {
    uint64_t before = 0;
    each_word (word, address, scanning->picture, start, end) {
        for (unsigned bits = 8; bits < 64 && (before || word); bits += 8)
            roots_offer(scanning, root, before >> bits | word << (64 - bits));
        roots_offer(scanning, root, before = word);
    }
}

static bool is_in_flight(const struct scanning *scanning, uint64_t start, uint64_t end) {
    size_t count = rows_starting_by(scanning->in_flight.rows, scanning->in_flight.count, end - 1);
    return count && scanning->in_flight.rows[count - 1].start >= start;
}

static void read_gap(struct scanning *scanning, const struct zone *zone, uint64_t start,
                     uint64_t end, size_t next) {
    if (zone->use == ZONE_ROOT) return roots_offer_range(scanning, zone->owner, start, end);
    if (zone->use == ZONE_CODE) return read_code(scanning, zone->owner, start, end);
    if (zone->use == ZONE_THREAD) return read_thread_data(scanning, zone->owner, start, end);
    if (zone->use == ZONE_DATA || zone->use == ZONE_LIBC)
        return read_data(scanning, zone, start, end);
    if (scanning->unmapped) return roots_offer_range(scanning, ROOT_UNCOUNTED, start, end);
    if (zone->use == ZONE_BREAK && !gap_is_chunks(scanning, start, end, next))
        return roots_offer_range(scanning, ROOT_ANONYMOUS, start, end);
    if (is_in_flight(scanning, start, end)) roots_offer_range(scanning, ROOT_UNCOUNTED, start, end);
    gap_count_free(scanning, start, end, next);
}

static void read_zone(struct scanning *scanning, const struct zone *zone) {
    const struct blocks *blocks = &scanning->blocks;
    size_t next = rows_starting_by(blocks->places.rows, scanning->block_count, zone->start);
    for (uint64_t at = zone->start;; next++) {
        if (next && block_end(blocks, next - 1) > at) at = block_end(blocks, next - 1);
        bool last = next == scanning->block_count || block_start(blocks, next) >= zone->end;
        uint64_t end = last ? zone->end : block_start(blocks, next);
        if (at < end) read_gap(scanning, zone, at, end, next);
        if (last) return;
        at = end;
    }
}

/* The zone that counts from an address of an area on, cut short where another takes over. */
static struct zone zone_from(const struct scanning *scanning, uint64_t address, uint64_t end) {
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        const struct zone *zones = scanning->zones[layer].rows;
        size_t count = rows_starting_by(zones, scanning->zones[layer].count, address);
        if (count < scanning->zones[layer].count && zones[count].start < end)
            end = zones[count].start;
        const struct zone *zone = count ? &zones[count - 1] : NULL;
        if (zone && address < zone->end)
            return (struct zone){address, zone->end < end ? zone->end : end, zone->use,
                                 zone->owner};
    }
    return (struct zone){address, end, ZONE_ROOT, ROOT_ANONYMOUS};
}

/* All that one cell has mapped is one root. */
static void add_ranges(struct scanning *scanning) {
    const struct ledger_view *view = scanning->view;
    index_list roots = {0};
    scanning->failed |= !list_resize(&roots, view_count(view, SECTION_MAPPINGS));
    list_each (range, &scanning->picture->ranges) {
        struct zone zone = {range->start, range->end, ZONE_ALLOCATOR, 0};
        if (range->mapping >= roots.count && range->mapping) continue;
        if (range->mapping) {
            uint32_t *root = &roots.rows[range->mapping];
            if (!*root)
                *root = roots_add(
                    scanning,
                    (struct root){ROOT_MAPPING, view->mappings[range->mapping].cell, 0, false});
            zone = (struct zone){range->start, range->end, ZONE_ROOT, *root};
        }
        zone_add(scanning, LAYER_RANGES, zone);
    }
    list_close(&roots);
}

static void add_unseen(struct scanning *scanning) {
    const struct picture *picture = scanning->picture;
    list_each (word, &picture->epoll_words) roots_offer(scanning, ROOT_EPOLL, *word);
    for (size_t i = 0; i < picture->anchor.kept_count && i < ANCHOR_KEPT_MAX; i++)
        roots_offer_range(scanning, ROOT_RUNTIME, picture->anchor.kept[i].start,
                          picture->anchor.kept[i].end);
    /* A pointer past the start of the inner block would not find the outer. */
    list_each (block, &scanning->blocks.overlapped) add_edge(scanning, ROOT_UNCOUNTED, *block);
}

void roots_find(struct scanning *scanning) {
    add_ranges(scanning);
    add_unseen(scanning);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
        SORT_BY(scanning->zones[layer].rows, scanning->zones[layer].count, START_OF)
    SORT_BY(scanning->in_flight.rows, scanning->in_flight.count, START_OF)
    list_each (area, &scanning->picture->areas) {
        if (area->source == AREA_UNREAD) continue;
        for (struct zone zone = {.end = area->start}; zone.end < area->end && !scanning->failed;) {
            zone = zone_from(scanning, zone.end, area->end);
            bool own = zone.use == ZONE_ROOT && zone.owner == ROOT_ANONYMOUS &&
                       area_is_own(&(struct area){.start = area->start});
            if (zone.use == ZONE_ROOT && area->executable &&
                scanning->roots.rows[zone.owner].kind != ROOT_STACK)
                zone.use = ZONE_CODE;
            if (zone.use != ZONE_DEAD && !own) read_zone(scanning, &zone);
        }
    }
}
