/* The functions that start a program from inside libc, out of sight of the exec wrappers. */
#include "preload/loader/dynamic.h"
#include "preload/loader/libc.h"
#include "preload/state/profiler.h"
#include "preload/wrap/hostcalls/hostcalls.h"
#include "preload/wrap/process/signals.h"

#define RETURN_SPAWNED(name, next_call, failure)                                              \
    do {                                                                                      \
        static struct libc_call call = LIBC_CALL(#name, PROCESS, ANY, NONE);                  \
        signals_before_exec();                                                                \
        scope_token token = hostcall_begin(&call, -1, (uintptr_t)__builtin_frame_address(0)); \
        __typeof__(next_call) result = next_call;                                             \
        scopes_leave(token, &(struct outcome){.failed = (failure)});                          \
        signals_after_exec();                                                                 \
        return result;                                                                        \
    } while (0)

/* `child` receives a process's id, or for pidfd_spawn its descriptor. */
#define DEFINE_SPAWN(symbol, name, next)                                                          \
    EXPORT int symbol(int *child, const char *program, const posix_spawn_file_actions_t *actions, \
                      const posix_spawnattr_t *attributes, char *const arguments[],               \
                      char *const variables[]) {                                                  \
        profiler_note_child();                                                                    \
        __typeof__(name) *spawn = next;                                                           \
        RETURN_SPAWNED(name, spawn(child, program, actions, attributes, arguments, variables),    \
                       result != 0);                                                              \
    }

DEFINE_SPAWN(posix_spawn, posix_spawn, NEXT(posix_spawn))
DEFINE_SPAWN(posix_spawnp, posix_spawnp, NEXT(posix_spawnp))
DEFINE_SPAWN(pidfd_spawn, pidfd_spawn, NEXT(pidfd_spawn))
DEFINE_SPAWN(pidfd_spawnp, pidfd_spawnp, NEXT(pidfd_spawnp))

/* For a program that was built before glibc 2.15, these give a file with no "#!" to the shell. */
__typeof__(posix_spawn) old_posix_spawn, old_posix_spawnp;
DEFINE_SPAWN(old_posix_spawn, posix_spawn, dynamic_next_oldest("posix_spawn"))
DEFINE_SPAWN(old_posix_spawnp, posix_spawnp, dynamic_next_oldest("posix_spawnp"))
GLIBC_VERSION(old_posix_spawn, posix_spawn, GLIBC_FIRST);
GLIBC_VERSION(old_posix_spawnp, posix_spawnp, GLIBC_FIRST);

EXPORT int system(const char *command) {
    RETURN_SPAWNED(system, NEXT(system)(command), result == -1);
}

EXPORT FILE *popen(const char *command, const char *mode) {
    RETURN_SPAWNED(popen, NEXT(popen)(command, mode), !result);
}
