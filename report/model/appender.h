/* Appending lines to a trace, to which its process may be appending too. For this folder only. */
#pragma once

#include <sys/types.h>

#include "report/base/files.h"
#include "tagger/thinning/rewrite.h"

struct appender {
    const char *path;
    int descriptor;
    struct trace_file file; /* joined until it is closed */
    int error;
    uid_t owner;
    size_t size, whole_size; /* when opened; and without a last line that was cut off */
};

bool appender_open(struct appender *appender, const char *path, int flags, struct failure *failure);
/* False if anything since the opening has failed. */
bool appender_close(struct appender *appender, struct failure *failure);

/* Takes whole lines. The first argument is the appender, as a line_sink needs. */
bool appender_write(void *context, const char *lines, size_t length);

/* Ends a last line that is cut off for good, so that the next one starts afresh. */
void appender_end_line(struct appender *appender);
/* Cuts the file back to its whole lines as they were at the opening. Only for a trace whose process
 * is dead, so that no line is still on its way. */
bool appender_cut_back(const struct appender *appender);
