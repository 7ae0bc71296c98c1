/* The functions that start a program from inside libc, out of sight of the exec wrappers. */
#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"
#include "preload/process/signals.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

#define RETURN_SPAWNED(call)            \
    do {                                \
        signals_before_exec();          \
        __typeof__(call) result = call; \
        signals_after_exec();           \
        return result;                  \
    } while (0)

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const variables[]) {
    RETURN_SPAWNED(NEXT(posix_spawn)(pid, path, actions, attributes, arguments, variables));
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[],
                        char *const variables[]) {
    RETURN_SPAWNED(NEXT(posix_spawnp)(pid, file, actions, attributes, arguments, variables));
}

EXPORT int system(const char *command) {
    RETURN_SPAWNED(NEXT(system)(command));
}

EXPORT FILE *popen(const char *command, const char *mode) {
    RETURN_SPAWNED(NEXT(popen)(command, mode));
}
