#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/base/array.h"
#include "report/launch/launch.h"

/* NULL if there is no such file. */
static const char *real_path(const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? name_of(resolved) : NULL;
}

bool library_find(const char **library, struct failure *failure) {
    const char *self = real_path("/proc/self/exe");
    if (!self) return fail(failure, "can't find libheaptag.so without /proc: %s", strerror(errno));
    const char *folder = name_printf("%.*s", (int)(strrchr(self, '/') - self), self);
    *library = real_path(name_printf("%s/libheaptag.so", folder));
    if (!*library) *library = real_path(name_printf("%s/../lib/heaptag/libheaptag.so", folder));
    return *library ||
           fail(failure, "libheaptag.so is in neither %s nor %s/../lib/heaptag", folder, folder);
}

bool preload_can_hold(const char *path) {
    return !strpbrk(path, " :$");
}

/* One that nobody else can change, but that a child can still read after it changes user. */
static bool make_own_folder(const char *path, struct failure *failure) {
    if (mkdir(path, 0755) == 0) chmod(path, 0755);
    struct stat status;
    if (lstat(path, &status) != 0) return fail(failure, "%s: %s", path, strerror(errno));
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           fail(failure, "%s is not a folder of yours alone", path);
}

/* LD_PRELOAD has no quoting, so such a path is reached by a link. The link stays, because the
 * program's children may outlive us, and the next run uses it again. */
static bool make_preloadable(const char **library, struct failure *failure) {
    if (preload_can_hold(*library)) return true;
    unsigned checksum = xcrc32((const unsigned char *)*library, (int)strlen(*library), 0);
    const char *top = name_printf("/tmp/heaptag-%u", geteuid());
    const char *folder = name_printf("%s/%08x", top, checksum);
    const char *link = name_printf("%s/%s", folder, lbasename(*library));
    bool good = make_own_folder(top, failure) && make_own_folder(folder, failure);
    if (good && symlink(*library, link) != 0 && errno != EEXIST)
        good = fail(failure, "%s: %s", link, strerror(errno));
    if (good && (real_path(link) != *library || !preload_can_hold(link)))
        good = fail(failure, "%s won't do", link);
    if (!good)
        return fail(failure, "LD_PRELOAD can't hold the path %s, and no link to it can be made: %s",
                    *library, failure->text);
    *library = link;
    return true;
}

/* Asks the loader what it would load into this command. dlopen can't tell: jemalloc refuses it. */
static bool loader_accepts(const char *library) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    const char *search_path = getenv("LD_LIBRARY_PATH");
    char *environment[] = {
        "LD_TRACE_LOADED_OBJECTS=1", (char *)name_printf("LD_PRELOAD=%s", library),
        search_path ? (char *)name_printf("LD_LIBRARY_PATH=%s", search_path) : NULL, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int error = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, (char *[]){"heaptag", NULL},
                            environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char complaint;
    bool silent = read(ends[0], &complaint, 1) == 0;
    close(ends[0]);
    if (!error) waitpid(pid, NULL, 0);
    return !error && silent;
}

bool allocator_find(const char *name, const char **library, struct failure *failure) {
    *library = NULL;
    if (strcasecmp(name, "default") == 0) return true;
    if (strcasecmp(name, "jemalloc") == 0) {
        *library = "libjemalloc.so.2";
        return loader_accepts(*library) ||
               fail(failure, "--allocator jemalloc needs libjemalloc.so.2, which is not installed "
                             "(on Debian and Ubuntu, it is in libjemalloc2)");
    }
    if (!strchr(name, '/'))
        return fail(failure, "--allocator takes jemalloc, default or a library's path, not `%s`",
                    name);
    *library = real_path(name);
    if (!*library) return fail(failure, "--allocator: %s: %s", name, strerror(errno));
    const char *reachable = *library;
    if (!make_preloadable(&reachable, failure)) return false;
    return loader_accepts(reachable) ||
           fail(failure, "--allocator: %s is not a library that can be preloaded", name);
}

bool preload_arrange(const char *allocator, struct failure *failure) {
    const char *list;
    if (!library_find(&list, failure) || !make_preloadable(&list, failure)) return false;
    if (allocator && !make_preloadable(&allocator, failure)) return false;
    if (allocator) list = name_printf("%s:%s", list, allocator);
    const char *already = getenv("LD_PRELOAD");
    if (already && *already) list = name_printf("%s:%s", list, already);
    setenv("LD_PRELOAD", list, true);
    return true;
}
