#include "preload/wrap/process/ration.h"

#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

enum { FROM_ITSELF_MOST = 4, BURST = 64, GAP_US = 10000000 };

static _Atomic unsigned from_itself;
/* Each snapshot for another sender moves this on by one gap. */
static _Atomic int64_t paid_until_us;

static bool runs_our_executable(pid_t pid) {
    char path[32];
    struct text text = TEXT_IN(path);
    text_add(&text, "/proc/");
    text_number(&text, pid);
    text_add(&text, "/exe");
    struct stat theirs = {0}, ours = {0};
    return OS_CALL(SYS_newfstatat, AT_FDCWD, path, &theirs, 0) == 0 &&
           OS_CALL(SYS_newfstatat, AT_FDCWD, "/proc/self/exe", &ours, 0) == 0 &&
           theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

/* A signal that no process sent is from a timer or a file descriptor that the program set up. */
static bool is_from_itself(const siginfo_t *info) {
    if (info->si_code != SI_USER && info->si_code != SI_QUEUE && info->si_code != SI_TKILL)
        return true;
    return info->si_pid == (pid_t)fork_page.pid || runs_our_executable(info->si_pid);
}

bool ration_allows(const siginfo_t *info) {
    if (profiler.settings.signal_chosen) return true;
    if (info && is_from_itself(info))
        return LOAD_RELAXED(from_itself) < FROM_ITSELF_MOST && from_itself++ < FROM_ITSELF_MOST;
    int64_t now_us = profiler_clock_us(CLOCK_MONOTONIC), paid_us = LOAD_RELAXED(paid_until_us);
    if (paid_us - now_us >= (int64_t)BURST * GAP_US) return false;
    STORE_RELAXED(paid_until_us, (paid_us > now_us ? paid_us : now_us) + GAP_US);
    return true;
}
