/* Finding which parts of a process's address space are in memory, from inside it or outside. The
 * kernel's list of mappings and the ledger's ranges say what each part is; the page tables say how
 * much of it is there. Its cost is bounded: past a few gigabytes, the page tables are sampled.
 * No malloc; safe in a signal handler and on a damaged ledger. Needs some 20 KiB of stack. */
#pragma once

#include "tagger/base/region.h"
#include "tagger/ledger/view.h"

/* Open files of /proc/PID. From inside, `pagemap` may be -1. */
struct survey_files {
    int statm;
    int maps;
    int pagemap;
    int status;
    bool inside;
};

/* Only `rss_bytes` and `files_bytes`, which the kernel keeps count of. */
struct resident survey_totals(int statm);

/* `scratch` starts zeroed, and can be used again. Gives all zeros on failure. */
struct resident survey(struct survey_files files, const struct ledger_view *view,
                       struct region *scratch);

/* From an open /proc/PID/smaps_rollup. The kernel walks every page, so it is for readers outside.
 */
struct sharing survey_sharing(int rollup);
