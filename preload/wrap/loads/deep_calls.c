#include "preload/wrap/loads/deep_calls.h"

#include "preload/loader/bindings.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/next.h"
#include "preload/state/cold.h"
#include "preload/state/gate.h"

#include <string.h>

static bool unseen; /* some of libc's symbols could not be changed */

static bool is_libcs_call(const char *name) {
#define NAME_OF(function, ...) #function,
    static const char *const allocating[] = {ALLOCATOR_FUNCTIONS(NAME_OF)};
    for (size_t i = 0; i < sizeof allocating / sizeof *allocating; i++)
        if (dynamic_same_name(name, allocating[i])) return false;
    /* Only heaptag defines these, so a search would go on into libraries that another thread may be
     * unloading. Any other name is found among those that the program started with. */
    if (dynamic_is_api(name)) return false;
    /* The wrappers of execl and its like end in these. */
    if (strncmp(name, "execl", 5) == 0 &&
        !(dynamic_libc_is_next("execv") && dynamic_libc_is_next("execve") &&
          dynamic_libc_is_next("execvp")))
        return false;
    return dynamic_libc_is_next(name);
}

static void note_limit(void) {
    if (unseen)
        profiler_limit(LIMIT_DEEP_BOUND_CALLS, NULL,
                       "a library loaded with RTLD_DEEPBIND calls libc directly, so its hostcalls "
                       "and mappings are not counted, and a request's wait in it is unexplained");
}

static void redirect(void *unused __attribute__((unused))) {
    static bool done;
    if (done) return;
    done = true;
    bindings_find(is_libcs_call);
    const struct link_map *last = NULL;
    /* A module's bindings lie together. */
    for (const struct binding *at = bindings.rows; at < bindings.rows + bindings.count; at++) {
        if (at->module != last) unseen |= !bindings_point(at->module, false);
        last = at->module;
    }
    note_limit();
}

/* An attach has already pointed every symbol at its wrapper. */
void deep_calls_expect_library(void) {
    int saved_errno = errno;
    if (!gate_is_shut() && !lock_any_held() && profiler_ready() && !profiler.attached)
        cold_run_own(redirect, NULL);
    errno = saved_errno;
}

void deep_calls_after_fork(void) {
    note_limit();
}
