/* Where a trace's lines are, and which snapshot each belongs to. The file is read, not mapped: if
 * someone cut it short, a mapping would raise SIGBUS in the program. No malloc; safe in a signal
 * handler and on a damaged trace. One that is zeroed is empty. */
#pragma once

#include "tagger/base/list.h"
#include "tagger/thinning/rewrite.h"

/* LINE_LASTING is all that is never dropped: definitions, and lines that are unknown or damaged. */
enum line_role { LINE_LASTING, LINE_SNAPSHOT, LINE_CELLS, LINE_BESIDE, LINE_SCAN, LINE_RECORD };

struct outline_line {
    uint64_t offset;
    uint32_t length; /* with its newline */
    enum line_role role;
    int64_t seq;
    int64_t from;     /* the other snapshot of a diff; or 0 */
    uint32_t earlier; /* the snapshot's `cells` line before this one; or 0 */
};

struct outline_snapshot {
    int64_t seq, base; /* the base is -1 if it has none */
    int64_t peak_bytes;
    uint64_t cells_bytes, other_bytes;
    uint32_t last_cells; /* a line's index; or 0 */
    bool by_command;
    bool numbered; /* labelled `snap-N` */
    bool scanned;
    bool named; /* it has a label that someone chose, or a scan, or marks a rise of RSS */
    bool kept;
};

struct outline {
    const struct trace_file *file;
    LIST(struct outline_line) lines;
    LIST(struct outline_snapshot) snapshots; /* by seq */
    LIST(char) window;                       /* the part of the file that was read last */
    uint64_t window_start, size;
    uint64_t lasting_bytes;
    bool thinned_before;
};

bool outline_read(struct outline *outline, const struct trace_file *file, uint64_t size);
/* NULL if there is none. */
struct outline_snapshot *outline_snapshot(const struct outline *outline, int64_t seq);
/* Good until the next call; NULL if it can't be read. */
const char *outline_text(struct outline *outline, const struct outline_line *line);
