#include "tagger/thinning/choose.h"

enum { CELL_ROW_BYTES = 48 };

static uint64_t keep_newest_records(const struct outline *outline, uint64_t *room) {
    uint64_t bytes = 0, from = 0;
    for (size_t i = outline->lines.count; i-- && !from;) {
        const struct outline_line *line = &outline->lines.rows[i];
        if (line->role != LINE_RECORD) continue;
        if (bytes + line->length > *room / 2)
            from = line->offset + 1;
        else
            bytes += line->length;
    }
    *room -= bytes;
    return from;
}

/* Answers start from the first that was taken, and need the peak and the last scan. The process's
 * next snapshot amends its own last, and the command's next label follows the last `snap-N`. */
static void keep_needed(struct outline *outline) {
    struct outline_snapshot *rows = outline->snapshots.rows;
    size_t count = outline->snapshots.count, peak = 0, own = 0, numbered = 0, scanned = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].peak_bytes >= rows[peak].peak_bytes) peak = i;
        if (!rows[i].by_command) own = i;
        if (rows[i].numbered) numbered = i;
        if (rows[i].scanned) scanned = i;
        rows[i].kept = i < 2 || i + 2 >= count;
    }
    rows[peak].kept = rows[own].kept = rows[numbered].kept = rows[scanned].kept = true;
}

static void keep_newest(struct outline *outline, uint64_t room) {
    uint64_t bytes = 0;
    for (size_t i = outline->snapshots.count; i--;) {
        struct outline_snapshot *snapshot = &outline->snapshots.rows[i];
        if ((bytes += snapshot->cells_bytes + snapshot->other_bytes) > room) return;
        snapshot->kept = true;
    }
}

struct spread {
    bool only_named;
    uint64_t all_cells_bytes;
    uint64_t stride;
};

/* What the snapshots would take, with the first of each `stride` numbers kept too. One that stays
 * takes over the cells of those dropped before it, which come to at most one row for each cell. */
static uint64_t weigh(struct outline *outline, struct spread spread, bool keep) {
    uint64_t bytes = 0, carried = 0, next_step = 0;
    list_each (snapshot, &outline->snapshots) {
        uint64_t step = (uint64_t)snapshot->seq / spread.stride;
        bool first = step >= next_step && (snapshot->named || !spread.only_named);
        if (first) next_step = step + 1;
        carried += snapshot->cells_bytes;
        if (!first && !snapshot->kept) continue;
        if (carried > spread.all_cells_bytes) carried = spread.all_cells_bytes;
        bytes += snapshot->other_bytes +
                 (carried > snapshot->cells_bytes ? carried : snapshot->cells_bytes);
        carried = 0;
        snapshot->kept |= keep;
    }
    return bytes;
}

/* Strides are powers of two, so that a later thinning keeps a part of what an earlier one kept. */
static void keep_spread(struct outline *outline, struct spread spread, uint64_t room) {
    uint64_t last = (uint64_t)outline->snapshots.rows[outline->snapshots.count - 1].seq;
    spread.stride = 1;
    while (spread.stride <= last && weigh(outline, spread, false) > room) spread.stride *= 2;
    weigh(outline, spread, true);
}

uint64_t choose_survivors(struct outline *outline, uint64_t cap, uint32_t cells) {
    uint64_t room =
        outline->lasting_bytes < cap / 2 - cap / 8 ? cap / 2 - outline->lasting_bytes : cap / 8;
    uint64_t records_from = keep_newest_records(outline, &room);
    keep_needed(outline);
    keep_newest(outline, room / 3);
    struct spread spread = {.only_named = true,
                            .all_cells_bytes = (uint64_t)cells * CELL_ROW_BYTES};
    keep_spread(outline, spread, room - room / 8);
    spread.only_named = false;
    keep_spread(outline, spread, room);
    return records_from;
}
