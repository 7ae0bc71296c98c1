#include "preload/output/resident.h"

#include "preload/state/descriptors.h"
#include "preload/state/profiler.h"
#include "preload/unwind/memos.h"
#include "tagger/memory/survey.h"

#include <limits.h>

#define STATM "/proc/self/statm"
#define STATUS "/proc/self/status"
#define MAPS "/proc/self/maps"

static struct kept_file statm, maps, status;
static struct region scratch;

static void close_files(void) {
    descriptor_close(&statm);
    descriptor_close(&maps);
    descriptor_close(&status);
}

void resident_after_fork(void) {
    close_files();
}

int64_t resident_bytes(void) {
    int64_t bytes = descriptor_open(&statm, STATM) ? survey_totals(statm.number).rss_bytes : 0;
    close_files();
    return bytes;
}

int64_t resident_own_bytes(void) {
    uint64_t bytes = regions_resident_bytes();
    return bytes ? (int64_t)(bytes + memos_extra_bytes()) : 0;
}

struct resident resident_survey(void) {
    struct resident resident = {0};
    if (descriptor_open(&statm, STATM) && descriptor_open(&maps, MAPS) &&
        descriptor_open(&status, STATUS))
        resident = survey((struct survey_files){statm.number, maps.number, -1, status.number},
                          &profiler.heap.ledger.view, &scratch);
    close_files();
    return resident;
}

bool resident_each_area(area_visitor *visit, void *context) {
    bool whole = descriptor_open(&maps, MAPS) &&
                 areas_each(maps.number, UINT_MAX, visit, context) == LISTING_WHOLE;
    close_files();
    return whole;
}
