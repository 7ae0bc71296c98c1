#include "preload/wrap/memory/locking.h"

#include "preload/loader/dynamic.h"
#include "preload/loader/extents.h"
#include "preload/output/resident.h"
#include "preload/state/cold.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

struct job {
    int flags;
    struct extent library; /* heaptag's, to the end of its last page */
    uint64_t programs_bytes;
    bool locked; /* one by one */
};

/* The kernel may have merged the library's data with a mapping of the program's above it. */
static struct area programs_part(const struct job *job, struct area area) {
    if (area_is_own(&area) || area.start >> ADDRESS_BITS) area.start = area.end;
    if (area.start >= job->library.start && area.start < job->library.end)
        area.start = area.end < job->library.end ? area.end : job->library.end;
    return area;
}

static void add_up(void *argument, struct area area) {
    struct job *job = argument;
    area = programs_part(job, area);
    job->programs_bytes += area.end - area.start;
}

/* As in mlockall, pages that can't be brought in are no failure. */
static void lock_programs(void *argument, struct area area) {
    const struct job *job = argument;
    area = programs_part(job, area);
    OS_CALL(SYS_mlock2, area.start, area.end - area.start,
            job->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

/* The kernel refuses MCL_CURRENT if the whole address space is over the limit, heaptag's part
 * included. If the program's part is within it, each of its mappings is locked by itself. */
static void lock_one_by_one(void *argument) {
    struct job *job = argument;
    struct rlimit limit = {0};
    OS_CALL(SYS_getrlimit, RLIMIT_MEMLOCK, &limit);
    if (!resident_each_area(add_up, job) || job->programs_bytes > limit.rlim_cur) return;
    if (job->flags & MCL_FUTURE && OS_CALL(SYS_mlockall, job->flags & ~MCL_CURRENT) < 0) return;
    job->locked = resident_each_area(lock_programs, job);
}

static void unlock_if_own(void *unused __attribute__((unused)), struct area area) {
    if (area_is_own(&area)) OS_CALL(SYS_munlock, area.start, area.end - area.start);
}

static void unlock_own(void *argument) {
    const struct job *job = argument;
    OS_CALL(SYS_munlock, job->library.start, job->library.end - job->library.start);
    resident_each_area(unlock_if_own, NULL);
}

int locking_lock_all(int flags) {
    int saved_errno = errno;
    /* A forked child may have a lock that another thread of its parent's held, until it is ready.
     */
    bool ready = profiler_may_act() && profiler_in_own_process() && profiler_ready();
    errno = saved_errno;
    if (!ready) return NEXT(mlockall)(flags);
    struct job job = {.flags = flags};
    extents_find(_DYNAMIC, &job.library);
    job.library.end = whole_pages(job.library.end);
    if (flags & MCL_FUTURE) os_expect_locked_mappings();
    int result = NEXT(mlockall)(flags);
    if (result == -1 && errno == ENOMEM) cold_run(&snapshot_stack, lock_one_by_one, &job);
    if (job.locked) {
        result = 0;
        errno = saved_errno;
    }
    if (result == 0) cold_run(&snapshot_stack, unlock_own, &job);
    return result;
}

EXPORT int mlockall(int flags) {
    return locking_lock_all(flags);
}
