#include "preload/process/descriptors.h"

#include "tagger/base/os.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

/* Past what select can name, and past the usual soft limit. */
enum { FIRST_HIGH = 1024, HIGH_WANTED = 8 };

static long move_high(long descriptor) {
    struct rlimit limit = {0};
    if (OS_CALL(SYS_getrlimit, RLIMIT_NOFILE, &limit) < 0) return -1;
    /* Under a low limit every number is precious, so ours goes above it. Raising the limit for a
     * moment could undo another thread's change of it, so that is for a lone thread only. */
    struct rlimit raised = {FIRST_HIGH + HIGH_WANTED, limit.rlim_max};
    bool raise = limit.rlim_cur < raised.rlim_cur;
    if (raise && (!__libc_single_threaded || OS_CALL(SYS_setrlimit, RLIMIT_NOFILE, &raised) < 0))
        return -1;
    long high = OS_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, FIRST_HIGH);
    if (raise) OS_CALL(SYS_setrlimit, RLIMIT_NOFILE, &limit);
    return high;
}

long descriptor_keep(struct kept_file *file, long opened) {
    if (opened < 0) return opened;
    struct stat status = {0};
    long result = OS_CALL(SYS_fstat, opened, &status);
    long high = result < 0 ? -1 : move_high(opened);
    if (result < 0 || high >= 0) OS_CALL(SYS_close, opened);
    if (result < 0) return result;
    *file = (struct kept_file){true, high < 0, (int)(high < 0 ? opened : high), status.st_dev,
                               status.st_ino};
    return 0;
}

bool descriptor_holds(struct kept_file *file, struct stat *status) {
    file->open = file->open && OS_CALL(SYS_fstat, file->number, status) == 0 &&
                 status->st_dev == file->device && status->st_ino == file->inode;
    return file->open;
}

void descriptor_rest(struct kept_file *file) {
    if (file->open && file->borrowed) {
        OS_CALL(SYS_close, file->number);
        file->open = false;
    }
}

void descriptor_close(struct kept_file *file) {
    struct stat status;
    if (descriptor_holds(file, &status)) OS_CALL(SYS_close, file->number);
    file->open = false;
}
