#include "tagger/thinning/thin.h"

#include "tagger/base/os.h"
#include "tagger/thinning/choose.h"
#include "tagger/trace/lines.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { WRITE_BYTES = 128 << 10, LIST_BYTES = 1 << 30 };

/* A region's addresses are not used again once it is closed, so these stay open and are emptied. */
static struct {
    struct outline outline;
    struct lines lines;
    index_list written_for; /* by cell: the last snapshot, by position, that was given its row */
    struct rewrite rewrite;
} work;

/* Adds the rows of a `cells` line, but for cells that the snapshot has already. */
static bool merge_rows(struct row_lines *table, const struct outline_line *line,
                       const struct outline_snapshot *snapshot) {
    const char *text = outline_text(&work.outline, line);
    if (!text) return false;
    const char *end = text + line->length, *row = memchr(text, '[', line->length);
    uint32_t mark = (uint32_t)(snapshot - work.outline.snapshots.rows) + 1;
    while (row && (row = memchr(row + 1, '[', (size_t)(end - row - 1)))) {
        const char *last = memchr(row, ']', (size_t)(end - row));
        size_t id = 0;
        for (const char *at = row + 1; last && *at >= '0' && *at <= '9' && id < CELLS_MAX; at++)
            id = id * 10 + (size_t)(*at - '0');
        if (!last || id >= CELLS_MAX) return false;
        for (size_t count = work.written_for.count; count <= id; count++)
            if (!list_push(&work.written_for, 0)) return false;
        if (work.written_for.rows[id] != mark) {
            work.written_for.rows[id] = mark;
            row_lines_next(table, snapshot->seq);
            put_json(&work.lines, row, (size_t)(last - row) + 1);
        }
        row = last;
    }
    return true;
}

/* A snapshot takes over the cells of its dropped bases, the newest first, as a reader would. Gives
 * the base that it then amends, in `base`. */
static bool write_cells(const struct outline_snapshot *snapshot, int64_t *base) {
    struct row_lines table = {&work.lines, "cells", "seq", false};
    const struct outline_line *lines = work.outline.lines.rows;
    const struct outline_snapshot *source = snapshot;
    do {
        for (uint32_t at = source->last_cells; at; at = lines[at].earlier)
            if (!merge_rows(&table, &lines[at], snapshot)) return false;
        *base = source->base;
        source = *base < source->seq ? outline_snapshot(&work.outline, *base) : NULL;
    } while (source && !source->kept);
    row_lines_end(&table);
    return true;
}

static bool copy_line(const struct outline_line *line, const struct outline_snapshot *snapshot) {
    static const char key[] = ",\"base\":";
    int64_t base = -1;
    bool has_cells = line->role == LINE_SNAPSHOT;
    if (has_cells && !write_cells(snapshot, &base)) return false;
    const char *text = outline_text(&work.outline, line);
    if (!text) return false;
    const char *end = text + line->length;
    const char *at = has_cells ? memmem(text, line->length, key, strlen(key)) : NULL;
    if (at) {
        text_bytes(&work.lines.text, text, (size_t)(at - text));
        if (base >= 0) put_number(&work.lines, "base", base);
        for (text = at + strlen(key); text < end && *text >= '0' && *text <= '9';) text++;
    }
    text_bytes(&work.lines.text, text, (size_t)(end - text));
    return work.lines.text.length < WRITE_BYTES || lines_flush(&work.lines);
}

static bool stays(const struct outline_line *line, uint64_t records_from) {
    if (line->role == LINE_LASTING) return true;
    if (line->role == LINE_RECORD) return line->offset >= records_from;
    const struct outline_snapshot *from = outline_snapshot(&work.outline, line->from);
    return outline_snapshot(&work.outline, line->seq)->kept && from && from->kept;
}

static void write_limit(void) {
    line_begin(&work.lines, "limit");
    PUT_STRING(&work.lines, "code", limit_code(LIMIT_TRACE_THINNED));
    PUT_STRING(&work.lines, "text",
               "the trace passed its cap (--trace-max), so older snapshots were thinned, as were "
               "any streamed records; totals are exact");
    line_end(&work.lines);
}

static bool write_survivors(uint64_t records_from) {
    bool noted = work.outline.thinned_before, good = true;
    list_each (line, &work.outline.lines) {
        if (!stays(line, records_from)) {
            if (!noted) write_limit();
            noted = true;
        } else if (good && line->role != LINE_CELLS) {
            good = copy_line(line, outline_snapshot(&work.outline, line->seq));
        }
    }
    return lines_flush(&work.lines) && good;
}

/* Gives the trace's size afterwards. */
static uint64_t thin(const struct trace_file *file, uint64_t size, const struct ledger_view *view) {
    if (!outline_read(&work.outline, file, size)) return size;
    uint64_t records_from =
        choose_survivors(&work.outline, view->header->trace_max, view_count(view, SECTION_CELLS));
    bool drops = records_from;
    list_each (snapshot, &work.outline.snapshots) drops |= !snapshot->kept;
    work.written_for.count = 0;
    bool done = drops && rewrite_begin(&work.rewrite, file, size) &&
                rewrite_end(&work.rewrite, write_survivors(records_from));
    return done ? work.rewrite.new_size : size;
}

void thin_if_due(const struct trace_file *file, const struct ledger_view *view) {
    struct ledger_header *header = view->header;
    struct trace_extent extent;
    if (!header->trace_max || !trace_file_extent(file, &extent) || extent.unfinished ||
        extent.end <= header->trace_max || extent.end <= LOAD_RELAXED(header->thin_past) ||
        trace_file_lock(file, F_WRLCK) < 0 || !trace_file_extent(file, &extent))
        return;
    struct region *lists[] = {&work.outline.lines.memory,  &work.outline.snapshots.memory,
                              &work.outline.window.memory, &work.written_for.memory,
                              &work.lines.memory,          NULL};
    if (!work.lines.sink.write) {
        for (size_t i = 0; lists[i]; i++) *lists[i] = REGION(LIST_BYTES);
        lines_open(&work.lines, (struct line_sink){rewrite_add, &work.rewrite});
    }
    /* A child that was forked as its parent thinned has lines of the parent's waiting here. */
    lines_discard(&work.lines);
    uint64_t size = thin(file, extent.end, view);
    /* What must stay may be near the cap or over it, and is not to be copied at every append. */
    STORE_RELAXED(header->thin_past, size + size / 3);
    for (size_t i = 0; lists[i]; i++)
        if (lists[i]->start) OS_CALL(SYS_madvise, lists[i]->start, lists[i]->mapped, MADV_DONTNEED);
}
