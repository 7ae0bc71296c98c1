#include "tagger/memory/mappings.h"

#include <string.h>

static struct range_record *ranges_of(const struct range_map *map) {
    return (struct range_record *)map->ranges.start;
}

static uint64_t end_of(uintptr_t start, size_t size) {
    return (start + size + PAGE_BYTES - 1) & ~(uint64_t)(PAGE_BYTES - 1);
}

uint32_t ranges_first_below(const struct range_record *ranges, uint32_t count, uint64_t address) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (ranges[middle].start < address)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void note_loss(struct range_map *map) {
    ledger_limit(map->ledger, LIMIT_MAPPINGS_MISSED, NULL,
                 "there was no room to count some of the program's mappings");
}

/* Made if need be; 0 without room. */
static uint32_t record_for(struct range_map *map, uint32_t cell, uint16_t tag, uint16_t kind) {
    size_t key = (cell ? TAGS_MAX + (size_t)cell : tag) * MAPPING_KINDS + kind;
    if (!region_reach(&map->record_ids, (key + 1) * sizeof(uint32_t))) return 0;
    uint32_t *id = (uint32_t *)map->record_ids.start + key;
    if (*id) return *id;
    *id = ledger_next_id(map->ledger, SECTION_MAPPINGS);
    if (!*id) return 0;
    map->ledger->view.mappings[*id] =
        (struct mapping_record){.cell = cell, .tag = tag, .kind = kind};
    ledger_commit_id(map->ledger, SECTION_MAPPINGS, *id);
    return *id;
}

/* `sign` is 1 for a piece that comes, and -1 for one that goes. */
static void count_piece(struct range_map *map, struct range_record piece, int sign) {
    if (!piece.mapping) return;
    struct mapping_record *totals = map->ledger->view.mappings;
    struct mapping_record *record = &totals[piece.mapping];
    if (record->peak_number != totals->peak_number) {
        STORE_RELAXED(record->at_peak_bytes, record->live_bytes);
        STORE_RELEASE(record->peak_number, totals->peak_number);
    }
    int64_t change = sign * (int64_t)(piece.end - piece.start);
    BUMP(record->live_bytes, change);
    BUMP(totals->live_bytes, change);
    if (totals->live_bytes <= totals->at_peak_bytes) return;
    BUMP(totals->peak_number, 1);
    STORE_RELAXED(totals->at_peak_bytes, totals->live_bytes);
}

/* An edit adds at most two ranges. */
static bool make_room(struct range_map *map) {
    size_t count = map->range_count + 2;
    if (!map->ranges.capacity) map->ranges = REGION(RANGES_MAX * sizeof(struct range_record));
    bool reached = region_reach(&map->ranges, count * sizeof(struct range_record));
    if (!map->ledger) return reached;
    if (reached && ledger_reach(map->ledger, SECTION_RANGES, count)) return true;
    note_loss(map);
    return false;
}

static void publish(struct range_map *map, uint32_t first, uint32_t end) {
    if (!map->ledger) return;
    struct ledger_view *view = &map->ledger->view;
    memcpy(view->ranges + first, ranges_of(map) + first, (end - first) * sizeof *view->ranges);
    STORE_RELEASE(view->header->sections[SECTION_RANGES].count, map->range_count);
}

/* Replaces the ranges from `first` up to `end`. */
static void splice(struct range_map *map, uint32_t first, uint32_t end,
                   const struct range_record *pieces, uint32_t count) {
    struct range_record *ranges = ranges_of(map);
    bool shifts = end - first != count;
    if (shifts)
        memmove(ranges + first + count, ranges + end, (map->range_count - end) * sizeof *ranges);
    memcpy(ranges + first, pieces, count * sizeof *ranges);
    map->range_count += count - (end - first);
    publish(map, first, shifts ? map->range_count : first + count);
}

static struct range_record cut(struct range_map *map, uint64_t start, uint64_t end) {
    const struct range_record *ranges = ranges_of(map);
    uint32_t first = ranges_first_below(ranges, map->range_count, end);
    if (start >= end || first == map->range_count || ranges[first].end <= start)
        return (struct range_record){0};
    bool splits = ranges[first].start < start && ranges[first].end > end;
    if (splits && !make_room(map)) return (struct range_record){0};

    struct range_record piece = {0};
    struct range_record rests[2];
    uint32_t rest_count = 0;
    uint32_t last = first;
    for (; last < map->range_count && ranges[last].end > start; last++) {
        piece = ranges[last];
        if (piece.end > end) {
            rests[rest_count] = ranges[last];
            rests[rest_count++].start = piece.end = end;
        }
        if (piece.start < start) {
            rests[rest_count] = ranges[last];
            rests[rest_count++].end = piece.start = start;
        }
        count_piece(map, piece, -1);
    }
    splice(map, first, last, rests, rest_count);
    return piece;
}

/* Into a gap. Neighbours of one owner become one range, as a runtime's arenas mostly do. */
static bool insert(struct range_map *map, struct range_record piece) {
    if (!make_room(map)) return false;
    count_piece(map, piece, 1);
    const struct range_record *ranges = ranges_of(map);
    uint32_t first = ranges_first_below(ranges, map->range_count, piece.end);
    uint32_t end = first;
    if (end < map->range_count && ranges[end].end == piece.start &&
        ranges[end].mapping == piece.mapping && ranges[end].kind == piece.kind)
        piece.start = ranges[end++].start;
    if (first && ranges[first - 1].start == piece.end &&
        ranges[first - 1].mapping == piece.mapping && ranges[first - 1].kind == piece.kind)
        piece.end = ranges[--first].end;
    splice(map, first, end, &piece, 1);
    return true;
}

void range_map_add(struct range_map *map, uintptr_t start, size_t size, uint32_t cell,
                   enum mapping_kind kind) {
    const struct ledger_view *view = cell ? &map->ledger->view : NULL;
    struct range_record piece = {start, end_of(start, size), .kind = (uint16_t)kind};
    lock_take(&map->lock);
    cut(map, piece.start, piece.end);
    if (cell) {
        piece.tag = view_cell_tag(view, &view->cells[cell]);
        piece.mapping = record_for(map, cell, piece.tag, piece.kind);
    }
    if (cell && !piece.mapping) {
        note_loss(map);
    } else if (insert(map, piece) && cell) {
        BUMP(view->mappings[piece.mapping].calls, 1);
        BUMP(view->mappings[piece.mapping].bytes, (int64_t)(piece.end - piece.start));
    }
    lock_release(&map->lock);
}

struct range_record range_map_remove(struct range_map *map, uintptr_t start, size_t size) {
    lock_take(&map->lock);
    struct range_record piece = cut(map, start, size ? end_of(start, size) : start);
    lock_release(&map->lock);
    return piece;
}

struct range_record range_map_find(struct range_map *map, uintptr_t address) {
    struct range_record found = {0};
    lock_take(&map->lock);
    uint32_t at = ranges_first_below(ranges_of(map), map->range_count, address + 1);
    if (at < map->range_count && ranges_of(map)[at].end > address) found = ranges_of(map)[at];
    lock_release(&map->lock);
    return found;
}

void range_map_restore(struct range_map *map, struct range_record piece) {
    if (!piece.end) return;
    lock_take(&map->lock);
    cut(map, piece.start, piece.end);
    insert(map, piece);
    lock_release(&map->lock);
}

/* Another thread may have been shifting the ranges at the fork, so any out of order is dropped. */
static void inherit(struct range_map *map) {
    struct range_record *ranges = ranges_of(map);
    uint32_t count =
        ledger_reach(map->ledger, SECTION_RANGES, map->range_count) ? map->range_count : 0;
    uint64_t ceiling = UINT64_MAX;
    map->range_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct range_record range = ranges[i];
        if (range.start >= range.end || range.end > ceiling) continue;
        if (range.mapping) {
            range.mapping = record_for(map, 0, range.tag, range.kind);
            if (!range.mapping) continue;
        }
        count_piece(map, range, 1);
        ranges[map->range_count++] = range;
        ceiling = range.start;
    }
    publish(map, 0, map->range_count);
}

void range_map_open(struct range_map *map, struct ledger *ledger) {
    region_close(&map->record_ids);
    map->record_ids = REGION(sizeof(uint32_t) * (TAGS_MAX + CELLS_MAX) * MAPPING_KINDS);
    map->ledger = ledger;
    map->lock = (struct lock){0};
    if (map->range_count) inherit(map);
}
