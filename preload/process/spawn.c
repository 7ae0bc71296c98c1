/* The functions that start a program from inside libc, out of sight of the exec wrappers. */
#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"
#include "preload/process/signals.h"
#include "preload/time/hostcalls.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

#define RETURN_SPAWNED(name, arguments, failure)                                              \
    do {                                                                                      \
        static struct libc_call call = LIBC_CALL(#name, PROCESS, ANY, NONE);                  \
        signals_before_exec();                                                                \
        scope_token token = hostcall_begin(&call, -1, (uintptr_t)__builtin_frame_address(0)); \
        __typeof__(name arguments) result = NEXT(name) arguments;                             \
        scopes_leave(token, &(struct outcome){.failed = (failure)});                          \
        signals_after_exec();                                                                 \
        return result;                                                                        \
    } while (0)

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const variables[]) {
    RETURN_SPAWNED(posix_spawn, (pid, path, actions, attributes, arguments, variables),
                   result != 0);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[],
                        char *const variables[]) {
    RETURN_SPAWNED(posix_spawnp, (pid, file, actions, attributes, arguments, variables),
                   result != 0);
}

EXPORT int system(const char *command) {
    RETURN_SPAWNED(system, (command), result == -1);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    RETURN_SPAWNED(popen, (command, mode), !result);
}
