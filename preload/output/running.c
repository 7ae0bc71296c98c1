/* A flock lasts while its open file is mapped in any process, and a forked child keeps the ledger's
 * mappings, to learn what it inherited. So the lock is on a second open file, whose one mapping is
 * left out of a fork. */
#include "preload/output/running.h"

#include "tagger/base/os.h"
#include "tagger/base/region.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

static struct region anchor;

void running_lock_drop(void) {
    region_close(&anchor);
}

void running_lock_take(const char *path, int descriptor) {
    running_lock_drop();
    anchor = REGION(PAGE_BYTES);
    long second = OS_CALL(SYS_openat, AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    bool anchored = second >= 0 && region_open_file(&anchor, (int)second, 0) == 0;
    if (anchored) OS_CALL(SYS_madvise, anchor.start, anchor.mapped, MADV_DONTFORK);
    OS_CALL(SYS_flock, anchored ? second : descriptor, LOCK_EX);
    if (second >= 0) OS_CALL(SYS_close, second);
}

void running_lock_forget(void) {
    /* The child may have mapped something else at that address. */
    anchor.mapped = 0;
}
