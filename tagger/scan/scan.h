/* A conservative scan for leaks: any aligned word that points into a block holds it. It reads a
 * picture, and writes one `scan` line of a trace. No malloc, and no lock that the process may
 * hold; its own memory comes to about 30 bytes a block and 8 a pointer. Needs 96 KiB of stack. */
#pragma once

#include "tagger/scan/picture.h"
#include "tagger/trace/lines.h"

struct scan_occasion {
    int64_t seq;      /* of the snapshot that goes with it */
    int64_t pause_us; /* 0 at exit */
};

/* Gives NULL, or why there is no line. */
const char *scan_picture(struct picture *picture, const struct ledger_view *view,
                         struct scan_occasion occasion, struct line_sink sink);
