#include "tagger/thinning/outline.h"

#include "tagger/format/limits.h"

#include <string.h>

enum { WINDOW_BYTES = 256 << 10, LINE_BYTES_MAX = 32 << 20, HEAD_BYTES = 96 };

#define KIND(name) "{\"kind\":\"" name "\","

static bool starts(const char *text, size_t length, const char *words) {
    return length >= strlen(words) && memcmp(text, words, strlen(words)) == 0;
}

/* A quote inside a string is escaped, so words with a bare one are never found there. */
static const char *find(const char *text, size_t length, const char *words) {
    return memmem(text, length, words, strlen(words));
}

static bool load(struct outline *outline, uint64_t offset, size_t length) {
    if (length > outline->size - offset) length = outline->size - offset;
    outline->window_start = offset;
    return list_resize(&outline->window, length) &&
           trace_file_read(outline->file, outline->window.rows, length, offset);
}

const char *outline_text(struct outline *outline, const struct outline_line *line) {
    bool loaded = line->offset >= outline->window_start &&
                  line->offset + line->length <= outline->window_start + outline->window.count;
    if (!loaded && !load(outline, line->offset, line->length)) return NULL;
    return outline->window.rows + (line->offset - outline->window_start);
}

/* The length of the line at `offset`, which is then in the window; or 0. */
static size_t next_line(struct outline *outline, uint64_t offset) {
    for (;;) {
        size_t skipped = offset - outline->window_start, left = outline->window.count - skipped;
        const char *newline = left ? memchr(outline->window.rows + skipped, '\n', left) : NULL;
        if (newline) return (size_t)(newline - outline->window.rows) + 1 - skipped;
        if (offset + left == outline->size) return left;
        if (left > LINE_BYTES_MAX || !load(outline, offset, 2 * left + WINDOW_BYTES)) return 0;
    }
}

/* A writer that was killed may have left part of a line, with another's straight after it. */
static bool is_whole(const char *text, size_t length, enum line_role role) {
    if (!starts(text + length - 2, 2, "}\n")) return false;
    if (role == LINE_CELLS)
        return find(text, length, ",\"rows\":[[") && starts(text + length - 4, 4, "]]}") &&
               !memchr(text + 1, '{', length - 1);
    return !find(text + 1, length - 1, KIND("cells")) &&
           !find(text + 1, length - 1, KIND("snapshot"));
}

static void classify(struct outline_line *line, const char *text) {
    static const struct {
        const char *start;
        enum line_role role;
    } kinds[] = {{KIND("snapshot"), LINE_SNAPSHOT}, {KIND("cells"), LINE_CELLS},
                 {KIND("timing"), LINE_BESIDE},     {KIND("diff"), LINE_BESIDE},
                 {KIND("scan"), LINE_SCAN},         {KIND("frame"), LINE_RECORD},
                 {KIND("request"), LINE_RECORD}};
    size_t head = line->length < HEAD_BYTES ? line->length : HEAD_BYTES;
    bool is_diff = starts(text, head, KIND("diff"));
    line->seq = number_after(text, head, is_diff ? ",\"to\":" : ",\"seq\":");
    if (is_diff) line->from = number_after(text, head, ",\"from\":");
    for (size_t i = 0; line->seq >= 0 && i < sizeof kinds / sizeof *kinds; i++)
        if (starts(text, head, kinds[i].start) && is_whole(text, line->length, kinds[i].role))
            line->role = kinds[i].role;
}

/* Two writers' snapshots are nearly in order. */
static bool add_snapshot(struct outline *outline, const struct outline_line *line,
                         const char *text) {
    size_t head = line->length < HEAD_BYTES ? line->length : HEAD_BYTES;
    struct outline_snapshot snapshot = {.seq = line->seq,
                                        .base = number_after(text, line->length, ",\"base\":"),
                                        .peak_bytes =
                                            number_after(text, line->length, ",\"peak_bytes\":"),
                                        .by_command = find(text, head, ",\"reason\":\"command\""),
                                        .numbered = find(text, head, ",\"label\":\"snap-")};
    snapshot.named = find(text, head, ",\"reason\":\"rss\"") ||
                     (find(text, head, ",\"label\":") && !snapshot.numbered &&
                      !find(text, head, ",\"reason\":\"timer\""));
    if (outline_snapshot(outline, snapshot.seq)) return true;
    size_t at = outline->snapshots.count;
    if (!list_resize(&outline->snapshots, at + 1)) return false;
    struct outline_snapshot *rows = outline->snapshots.rows;
    for (; at && rows[at - 1].seq > snapshot.seq; at--) rows[at] = rows[at - 1];
    rows[at] = snapshot;
    return true;
}

struct outline_snapshot *outline_snapshot(const struct outline *outline, int64_t seq) {
    for (size_t low = 0, high = outline->snapshots.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct outline_snapshot *snapshot = &outline->snapshots.rows[middle];
        if (snapshot->seq == seq) return snapshot;
        if (snapshot->seq < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool add_line(struct outline *outline, struct outline_line line) {
    const char *text = outline_text(outline, &line);
    /* Readers step over a `symbols` line that was cut off, and use what follows it. */
    for (const char *next; starts(text, line.length, "{\"kind\":\"sy") &&
                           (next = find(text + 1, line.length - 1, "{\"kind\":\""));
         text = next) {
        line.offset += (size_t)(next - text);
        line.length -= (uint32_t)(next - text);
    }
    if (outline->lines.count) classify(&line, text);
    if (starts(text, line.length, KIND("limit")) &&
        find(text, line.length, limit_code(LIMIT_TRACE_THINNED)))
        outline->thinned_before = true;
    return list_push(&outline->lines, line) &&
           (line.role != LINE_SNAPSHOT || add_snapshot(outline, &line, text));
}

/* Lines whose snapshot is not in the trace stay, since it may be waiting in the ledger. */
static void give_lines_to_snapshots(struct outline *outline) {
    list_each (line, &outline->lines) {
        if (line->role == LINE_RECORD) continue;
        struct outline_snapshot *snapshot =
            line->role ? outline_snapshot(outline, line->seq) : NULL;
        if (!snapshot) {
            line->role = LINE_LASTING;
            outline->lasting_bytes += line->length;
        } else if (line->role == LINE_CELLS) {
            snapshot->cells_bytes += line->length;
            line->earlier = snapshot->last_cells;
            snapshot->last_cells = (uint32_t)(line - outline->lines.rows);
        } else {
            snapshot->other_bytes += line->length;
            if (line->role == LINE_SCAN) snapshot->named = snapshot->scanned = true;
        }
    }
}

bool outline_read(struct outline *outline, const struct trace_file *file, uint64_t size) {
    outline->file = file;
    outline->size = size;
    outline->lines.count = outline->snapshots.count = outline->window.count = 0;
    outline->window_start = outline->lasting_bytes = 0;
    outline->thinned_before = false;
    for (uint64_t offset = 0, length; offset < size; offset += length) {
        length = next_line(outline, offset);
        if (!length ||
            !add_line(outline, (struct outline_line){.offset = offset, .length = (uint32_t)length}))
            return false;
    }
    give_lines_to_snapshots(outline);
    return outline->snapshots.count;
}
