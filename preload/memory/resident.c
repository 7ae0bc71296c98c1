#include "preload/memory/resident.h"

#include "preload/core/worker.h"
#include "preload/process/descriptors.h"
#include "tagger/base/os.h"
#include "tagger/memory/survey.h"

#include <fcntl.h>

static struct kept_file statm, maps;
static struct region scratch;

static bool reach(struct kept_file *file, const char *path, enum asking asking) {
    struct stat status;
    if (descriptor_holds(file, &status)) return true;
    return (asking == ASKED || !file->borrowed) &&
           descriptor_keep(file, OS_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)) == 0;
}

static bool reach_maps(enum asking asking) {
    return reach(&maps, "/proc/self/maps", asking);
}

static bool reach_statm(enum asking asking) {
    return reach(&statm, "/proc/self/statm", asking);
}

/* Opened now, it can still be read after chroot. */
void resident_open(void) {
    descriptor_close(&statm);
    descriptor_close(&maps);
    reach_maps(ASKED);
    descriptor_rest(&maps);
}

int64_t resident_bytes(enum asking asking) {
    int64_t bytes = reach_statm(asking) ? survey_totals(statm.number).rss_bytes : 0;
    descriptor_rest(&statm);
    return bytes;
}

struct resident resident_survey(enum asking asking) {
    struct resident resident = {0};
    if (reach_statm(asking) && reach_maps(asking))
        resident = survey((struct survey_files){statm.number, maps.number, -1},
                          &profiler.heap.ledger.view, &scratch);
    descriptor_rest(&statm);
    descriptor_rest(&maps);
    if (resident.rss_bytes) resident.own_bytes += (int64_t)memos_extra_bytes();
    return resident;
}
