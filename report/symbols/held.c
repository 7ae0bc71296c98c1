#include "report/symbols/held.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "report/base/array.h"
#include "report/model/ledger_file.h"
#include "tagger/ledger/view.h"

enum { HELD_MAX = 256, HELD_BYTES_MAX = 1 << 30 };

struct held_file {
    char *path;
    int descriptor;
    dev_t device;
    ino_t inode;
};

static ARRAY(struct held_file) held;
static off_t held_bytes;

static bool is_on_device(const char *path, dev_t device) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == device;
}

/* Most descriptors must stay free for finishing the traces. */
static bool has_room(off_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && held.count < limit.rlim_cur / 4 &&
           held.count < HELD_MAX && held_bytes + size <= HELD_BYTES_MAX;
}

static void hold(const char *path) {
    struct stat status;
    if (*path != '/' || stat(path, &status) != 0 || !has_room(status.st_size)) return;
    array_each (file, &held)
        if (file->device == status.st_dev && file->inode == status.st_ino &&
            strcmp(file->path, path) == 0)
            return;
    if (held.count && status.st_dev != held.rows[0].device && !is_on_device("/", status.st_dev) &&
        !is_on_device(".", status.st_dev))
        return;
    int descriptor = open_regular(path, O_RDONLY, &(struct failure){0});
    if (descriptor < 0) return;
    *array_add(&held) = (struct held_file){xstrdup(path), descriptor, status.st_dev, status.st_ino};
    held_bytes += status.st_size;
}

void held_add_program(const char *path) {
    char *real = lrealpath(path);
    hold(real);
    free(real);
}

static void hold_modules(const struct ledger_view *view) {
    for (uint32_t id = 1; id < view_count(view, SECTION_MODULES); id++) {
        char *path = xstrndup(view->modules[id].path, sizeof view->modules[id].path);
        hold(path);
        free(path);
    }
}

void held_add_modules(const char *folder) {
    DIR *listing = held.count ? opendir(folder) : NULL;
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct ledger_file ledger;
        if (!ends_with(entry->d_name, ".live") ||
            !ledger_file_open(&ledger, name_printf("%s/%s", folder, entry->d_name), false,
                              &(struct failure){0}))
            continue;
        if (ledger.running) hold_modules(ledger.view);
        ledger_file_close(&ledger);
    }
    closedir(listing);
}

bool held_each(const char *path, bool (*take)(void *context, const char *path), void *context) {
    array_each (file, &held)
        if (strcmp(file->path, path) == 0 &&
            take(context, name_printf("/proc/self/fd/%d", file->descriptor)))
            return true;
    return false;
}
