/* The calls that make and name threads. */
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/workers/enter.h"

/* Another library's constructor may start a thread before heaptag's has run. */
EXPORT int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                          void *(*start)(void *), void *restrict argument) {
    if (!hooks_are_open() && !gate_is_shut() && profiler_ready()) {
        int saved_errno = errno;
        uintptr_t gate = gate_shut();
        hooks_open();
        gate_restore(gate);
        errno = saved_errno;
    }
    walker_expect_thread(attributes);
    return NEXT(pthread_create)(thread, attributes, start, argument);
}

EXPORT int pthread_setname_np(pthread_t thread, const char *name) {
    int error = NEXT(pthread_setname_np)(thread, name);
    if (!error) workers_rename(thread, name);
    return error;
}
