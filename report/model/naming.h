/* What is known of the code at one address, from a file, a JIT's map or a trace that was sealed.
 * Strings are names (base/names.h). One that is zeroed knows nothing. */
#pragma once

#include <stdbool.h>

#include "report/base/array.h"

/* One function's part in a call. Any string may be NULL. */
struct source_line {
    const char *symbol;
    const char *function; /* as it is printed, where that does not follow from the symbol */
    const char *file;
    int line;
};

struct source_lines {
    struct source_line *rows;
    size_t count, capacity;
};

struct call_naming {
    ARRAY(const char *) aliases; /* every symbol that covers the address */
    /* The innermost inlined function, those around it, and last the one that was really called. */
    struct source_lines lines;
    const char *lack; /* why debug information that exists was not used, as a limit's text */
};

enum naming_depth { DEPTH_SYMBOLS, DEPTH_LINES, DEPTH_INLINED };

/* These two are for those that have a line. */
static inline enum naming_depth naming_depth(const struct call_naming *naming) {
    if (!naming->lines.rows[0].file) return DEPTH_SYMBOLS;
    return naming->lack ? DEPTH_LINES : DEPTH_INLINED;
}

/* Without `with_lines` only their symbols count. */
static inline bool naming_is_better(const struct call_naming *one, const struct call_naming *other,
                                    bool with_lines) {
    int order = with_lines ? ORDER(naming_depth(one), naming_depth(other)) : 0;
    return (order ?: ORDER(one->aliases.count, other->aliases.count)) > 0;
}

static inline void naming_free(struct call_naming *naming) {
    free(naming->aliases.rows);
    free(naming->lines.rows);
}
