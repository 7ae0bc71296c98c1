/* The text of a trace's file, which may have been compressed with gzip. */
#pragma once

#include "report/base/files.h"
#include "report/base/limits.h"
#include "tagger/thinning/rewrite.h"

/* A compressed trace is held in memory whole, so a larger one is refused. */
enum { TRACE_INFLATED_MAX = 1 << 30 };

enum text_extent { TEXT_WHOLE, TEXT_FIRST_LINE };

/* Release the text with mapping_close. It has at least the extent asked for. Of a compressed file
 * that is cut off or damaged it has what could be read, and `limits` says so. */
bool trace_text_open(struct mapping *text, const char *path, enum text_extent extent,
                     struct limits *limits, struct failure *failure);

/* For an open trace: waits some seconds at most for a thinning to end, and takes the lock that
 * holds the next one off. That lasts while the file is open or mapped. False if the wait ran out.
 */
bool trace_file_share(struct trace_file *file, int descriptor, bool to_append);

bool is_gzip(const struct mapping *file);
