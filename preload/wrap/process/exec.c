/* The exec family. An exec that looks likely to succeed finishes the trace first; if it fails after
 * all, counting goes on. */
#include "preload/loader/dynamic.h"
#include "preload/loader/libc.h"
#include "preload/output/snapshots.h"
#include "preload/state/profiler.h"
#include "preload/wrap/process/endings.h"
#include "preload/wrap/process/signals.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>

/* Shells and runtimes try each folder of PATH in turn, so most failures can be foreseen. */
static bool may_run(int folder, const char *path) {
    long result = OS_CALL(SYS_faccessat, folder, path, F_OK);
    return result != -ENOENT && result != -ENOTDIR;
}

static bool may_run_from_path(const char *file) {
    const char *search = NEXT(getenv)("PATH");
    size_t length = strlen(file);
    if (strchr(file, '/')) return may_run(AT_FDCWD, file);
    if (!search || length > NAME_MAX) return true;
    for (;;) {
        size_t folder = strcspn(search, ":");
        if (folder < PATH_MAX) {
            char path[folder + length + 2];
            struct text text = TEXT_IN(path);
            text_bytes(&text, search, folder);
            text_add(&text, folder ? "/" : "");
            text_add(&text, file);
            if (may_run(AT_FDCWD, path)) return true;
        }
        if (!search[folder]) return false;
        search += folder + 1;
    }
}

/* A child that has no ledger yet needs none. Another preload's `next` may find a program where the
 * kernel has none. */
static bool begin(const char *next, bool likely) {
    bool ending = LOAD_ACQUIRE(fork_page.generation) && (likely || !dynamic_libc_is_next(next)) &&
                  endings_apply();
    if (ending) snapshots_finish_for_exec();
    signals_before_exec();
    return ending;
}

static int failed(bool ending) {
    signals_after_exec();
    if (ending) snapshots_resume("exec_failed");
    return -1;
}

/* A call goes on to the function of its own name, which a later preload such as fakechroot may
 * define. A list of arguments can only be passed on as an array. */

static int run_path_with(const char *path, char *const arguments[], char *const variables[]) {
    bool ending = begin("execve", may_run(AT_FDCWD, path));
    NEXT(execve)(path, arguments, variables);
    return failed(ending);
}

static int run_path(const char *path, char *const arguments[]) {
    bool ending = begin("execv", may_run(AT_FDCWD, path));
    NEXT(execv)(path, arguments);
    return failed(ending);
}

static int run_file(const char *file, char *const arguments[]) {
    bool ending = begin("execvp", may_run_from_path(file));
    NEXT(execvp)(file, arguments);
    return failed(ending);
}

EXPORT int execve(const char *path, char *const arguments[], char *const variables[]) {
    return run_path_with(path, arguments, variables);
}

EXPORT int execv(const char *path, char *const arguments[]) {
    return run_path(path, arguments);
}

EXPORT int execvp(const char *file, char *const arguments[]) {
    return run_file(file, arguments);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const variables[]) {
    bool ending = begin("execvpe", may_run_from_path(file));
    NEXT(execvpe)(file, arguments, variables);
    return failed(ending);
}

EXPORT int fexecve(int descriptor, char *const arguments[], char *const variables[]) {
    bool ending = begin("fexecve", true);
    NEXT(fexecve)(descriptor, arguments, variables);
    return failed(ending);
}

EXPORT int execveat(int folder, const char *path, char *const arguments[], char *const variables[],
                    int flags) {
    bool ending = begin("execveat", flags & AT_EMPTY_PATH || may_run(folder, path));
    NEXT(execveat)(folder, path, arguments, variables, flags);
    return failed(ending);
}

enum list_form { LIST_PATH, LIST_FILE, LIST_PATH_AND_VARIABLES };

static int run_list(enum list_form form, const char *program, const char *first, va_list rest) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    while (va_arg(counting, char *)) count++;
    va_end(counting);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++) arguments[i] = va_arg(rest, char *);
    if (form == LIST_PATH_AND_VARIABLES)
        return run_path_with(program, arguments, va_arg(rest, char **));
    return (form == LIST_FILE ? run_file : run_path)(program, arguments);
}

#define DEFINE_LIST_FORM(name, form)                               \
    EXPORT int name(const char *program, const char *first, ...) { \
        va_list rest;                                              \
        va_start(rest, first);                                     \
        int result = run_list(form, program, first, rest);         \
        va_end(rest);                                              \
        return result;                                             \
    }

DEFINE_LIST_FORM(execl, LIST_PATH)
DEFINE_LIST_FORM(execlp, LIST_FILE)
DEFINE_LIST_FORM(execle, LIST_PATH_AND_VARIABLES)
