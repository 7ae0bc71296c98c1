#include "preload/output/resident.h"

#include "preload/state/descriptors.h"
#include "preload/state/profiler.h"
#include "preload/unwind/memos.h"
#include "tagger/base/os.h"
#include "tagger/memory/survey.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { STATM, MAPS, STATUS, PAGEMAP, FILE_COUNT };
static const char *const paths[FILE_COUNT] = {"/proc/self/statm", "/proc/self/maps",
                                              "/proc/self/status", "/proc/self/pagemap"};

static struct kept_file files[FILE_COUNT];
static bool out_of_reach; /* since chroot */
static bool stream_was_wanted;
static struct region scratch;

/* Its descriptor, or -1. */
static int open_file(unsigned which) {
    return descriptor_open(&files[which], paths[which]) ? files[which].number : -1;
}

static void close_files(void) {
    for (unsigned i = 0; i < FILE_COUNT; i++) descriptor_close(&files[i]);
}

static void end_reading(void) {
    stream_was_wanted = descriptors_stream_is_wanted();
    if (!out_of_reach && !stream_was_wanted) return close_files();
    for (unsigned i = 0; i < FILE_COUNT; i++) descriptor_rest(&files[i]);
}

void resident_after_fork(void) {
    close_files();
}

void resident_before_chroot(void) {
    for (unsigned i = 0; i < FILE_COUNT; i++) open_file(i);
    out_of_reach = true;
    end_reading();
}

void resident_after_chroot(void) {
    out_of_reach = OS_CALL(SYS_faccessat, AT_FDCWD, paths[STATM], R_OK) < 0;
    end_reading();
}

/* A stream that has just been closed is likely to be opened again at once. */
static struct resident read_totals(void) {
    int statm = stream_was_wanted || !descriptors_stream_is_wanted() ? open_file(STATM) : -1;
    struct resident totals = statm >= 0 ? survey_totals(statm) : (struct resident){0};
    end_reading();
    return totals;
}

int64_t resident_bytes_now(void) {
    return read_totals().rss_bytes;
}

struct point_rss resident_now(void) {
    struct resident totals = read_totals();
    struct regions_resident own = regions_resident();
    return (struct point_rss){.bytes = totals.rss_bytes,
                              .own_bytes = own.bytes ? own.bytes + (int64_t)memos_extra_bytes() : 0,
                              .files_bytes = totals.files_bytes > own.in_file_bytes
                                                 ? totals.files_bytes - own.in_file_bytes
                                                 : 0};
}

struct resident resident_survey(void) {
    struct survey_files opened = {open_file(STATM), open_file(MAPS), open_file(PAGEMAP),
                                  open_file(STATUS), .inside = true};
    struct resident resident = {0};
    if (opened.statm >= 0 && opened.maps >= 0 && opened.status >= 0)
        resident = survey(opened, &profiler.heap.ledger.view, &scratch);
    end_reading();
    return resident;
}

bool resident_each_area(area_visitor *visit, void *context) {
    int maps = open_file(MAPS);
    bool whole = maps >= 0 && areas_each(maps, UINT_MAX, visit, context) == LISTING_WHOLE;
    end_reading();
    return whole;
}
