/* The other places where a process's files may lie: under a sysroot, or in its container. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/symbols/locate.h"

enum { LINKS_MAX = 40 };

static ARRAY(char *) sysroots;

/* For the caller to free. */
static char *whole_path_of_folder(const char *folder, struct failure *failure) {
    struct stat status;
    if (stat(folder, &status) != 0)
        fail(failure, "%s: %s", folder, strerror(errno));
    else if (!S_ISDIR(status.st_mode))
        fail(failure, "%s: not a folder", folder);
    else if (*folder == '/')
        return xstrdup(folder);
    else
        return concat(getpwd() ?: ".", "/", folder, NULL);
    return NULL;
}

bool locate_add_sysroot(const char *folder, struct failure *failure) {
    char *whole = whole_path_of_folder(folder, failure);
    if (whole) *array_add(&sysroots) = whole;
    return whole != NULL;
}

bool locate_add_debug_folder(const char *folder, struct failure *failure) {
    char *whole = whole_path_of_folder(folder, failure);
    if (!whole) return false;
    const char *others = getenv("HEAPTAG_DEBUG_DIR");
    bool good = !strchr(whole, ':') || fail(failure, "%s: its path can't hold a colon", whole);
    if (good)
        setenv("HEAPTAG_DEBUG_DIR", others ? name_printf("%s:%s", others, whole) : whole, true);
    free(whole);
    return good;
}

/* The kernel would follow an absolute link out of the root. For the caller to free. */
static char *path_inside(const char *root, const char *path) {
    char *whole = concat(root, path, NULL);
    size_t followed = strlen(root);
    for (int links = 0; whole[followed] && links < LINKS_MAX;) {
        followed += 1 + strcspn(whole + followed + 1, "/");
        char target[PATH_MAX] = "";
        char next = whole[followed];
        whole[followed] = '\0';
        bool is_link = readlink(whole, target, sizeof target - 1) > 0;
        size_t kept = *target == '/' ? strlen(root) : (size_t)(strrchr(whole, '/') - whole);
        whole[followed] = next;
        if (!is_link) continue;
        char *longer = xstrdup(name_printf("%.*s/%s%s", (int)kept, whole, target + (*target == '/'),
                                           whole + followed));
        free(whole);
        whole = longer;
        followed = kept;
        links++;
    }
    return whole;
}

static bool offer_inside(const char *root, const char *path,
                         bool (*take)(void *context, const char *path), void *context) {
    char *inside = path_inside(root, path);
    bool taken = take(context, inside);
    free(inside);
    return taken;
}

bool locate_under_roots(const char *path, pid_t seen_as,
                        bool (*take)(void *context, const char *path), void *context) {
    if (*path != '/') return take(context, path);
    array_each (root, &sysroots)
        if (offer_inside(*root, path, take, context)) return true;
    if (seen_as && offer_inside(name_printf("/proc/%d/root", seen_as), path, take, context))
        return true;
    return take(context, path);
}
