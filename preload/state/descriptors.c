#include "preload/state/descriptors.h"

#include "preload/state/profiler.h"
#include "tagger/base/os.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

/* Past what select can name, and past the usual soft limit. */
enum { FIRST_HIGH = 1024, HIGH_WANTED = 8 };

static long move_high(long descriptor) {
    struct rlimit limit = {0};
    if (OS_CALL(SYS_getrlimit, RLIMIT_NOFILE, &limit) < 0) return -1;
    /* Under a low limit every number is precious, so ours goes above it. Raising the limit for a
     * moment could undo another thread's change of it, so that is for a lone thread only. */
    struct rlimit raised = {FIRST_HIGH + HIGH_WANTED, limit.rlim_max};
    bool raise = limit.rlim_cur < raised.rlim_cur;
    if (raise && (!os_single_threaded() || OS_CALL(SYS_setrlimit, RLIMIT_NOFILE, &raised) < 0))
        return -1;
    long high = OS_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, FIRST_HIGH);
    if (raise) OS_CALL(SYS_setrlimit, RLIMIT_NOFILE, &limit);
    return high;
}

/* Far from the next numbers that the program will get, but not out of its reach. */
static long move_near_limit(long descriptor) {
    struct rlimit limit = {0};
    OS_CALL(SYS_getrlimit, RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur > FIRST_HIGH + HIGH_WANTED || limit.rlim_cur < 2 * HIGH_WANTED) return -1;
    return OS_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, limit.rlim_cur - HIGH_WANTED);
}

long descriptor_keep(struct kept_file *file, long opened) {
    if (opened < 0) return opened;
    struct stat status = {0};
    long result = OS_CALL(SYS_fstat, opened, &status);
    long moved = result < 0 ? -1 : move_high(opened);
    bool borrowed = moved < 0;
    if (result == 0 && borrowed) moved = move_near_limit(opened);
    if (result < 0 || moved >= 0) OS_CALL(SYS_close, opened);
    if (result < 0) return result;
    *file = (struct kept_file){true, borrowed, (int)(moved < 0 ? opened : moved), status.st_dev,
                               status.st_ino};
    return 0;
}

bool descriptors_stream_is_wanted(void) {
    if (os_single_threaded()) return false;
    struct pollfd streams[] = {{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    OS_CALL(SYS_ppoll, streams, 3, &(struct timespec){0});
    return (streams[0].revents | streams[1].revents | streams[2].revents) & POLLNVAL;
}

static void pause_briefly(void) {
    os_pause(20000);
}

/* Each side raises its own count and then reads the other's, so they never both go on. */
void descriptors_begin_replacing(void) {
    for (fork_page.replacing++; fork_page.opening; fork_page.replacing++) {
        fork_page.replacing--;
        while (fork_page.opening) pause_briefly();
    }
}

void descriptors_end_replacing(void) {
    fork_page.replacing--;
}

bool descriptor_open(struct kept_file *file, const char *path) {
    enum { PAUSES_MAX = 50 }; /* a dup2 can block, as it closes a socket that lingers */
    struct stat status;
    if (descriptor_holds(file, &status)) return true;
    fork_page.opening = true;
    bool clear = os_single_threaded() || !fork_page.replacing;
    for (int pauses = 0; !clear && pauses < PAUSES_MAX; pauses++) {
        pause_briefly();
        clear = !fork_page.replacing;
    }
    bool opened = clear && descriptor_keep(file, OS_CALL(SYS_openat, AT_FDCWD, path,
                                                         O_RDONLY | O_CLOEXEC)) == 0;
    fork_page.opening = false;
    return opened;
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
