#include "report/model/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "report/base/map.h"
#include "report/model/ledger_file.h"

static int by_start(const void *left, const void *right) {
    const struct folder_entry *a = left;
    const struct folder_entry *b = right;
    int order = ORDER(a->header.start_unix_us, b->header.start_unix_us);
    return order ? order : strverscmp(a->path, b->path);
}

static void add_file(struct folder *folder, struct map *absorbed, const char *path) {
    const char *trace_path = trace_path_beside(path);
    if (!trace_path || (trace_path != path && access(trace_path, F_OK) == 0)) return;
    struct folder_entry entry = {.path = path};
    struct failure failure;
    if (trace_load_header(&entry.header, absorbed, path, &failure))
        *array_add(&folder->entries) = entry;
    else
        *array_add(&folder->refusals) = failure.text;
}

bool folder_list(struct folder *folder, const char *path, struct failure *failure) {
    *folder = (struct folder){0};
    DIR *listing = opendir(path);
    if (!listing) return fail(failure, "%s: %s", path, strerror(errno));
    const char *separator = ends_with(path, "/") ? "" : "/";
    struct map absorbed = {0};
    for (const struct dirent *file; (file = readdir(listing));)
        add_file(folder, &absorbed, name_printf("%s%s%s", path, separator, file->d_name));
    closedir(listing);
    size_t kept = 0;
    array_each (entry, &folder->entries) {
        if (map_get(&absorbed, trace_key(&entry->header)))
            *array_add(&folder->absorbed) = entry->path;
        else
            folder->entries.rows[kept++] = *entry;
    }
    folder->entries.count = kept;
    map_free(&absorbed);
    array_sort(&folder->entries, by_start);
    return true;
}

void folder_free(struct folder *folder) {
    free(folder->entries.rows);
    free(folder->refusals.rows);
    free(folder->absorbed.rows);
}

const char *folder_newest_run(const struct folder *folder, int64_t pid) {
    struct map ranks = {0};
    const char *newest = NULL;
    array_each (entry, &folder->entries) {
        uint32_t rank = map_number(&ranks, (uintptr_t)entry->header.run);
        if ((!pid || entry->header.pid == pid) &&
            (!newest || rank > map_number(&ranks, (uintptr_t)newest)))
            newest = entry->header.run;
    }
    map_free(&ranks);
    return newest;
}

int folder_lock_to_read(const char *path) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (descriptor >= 0 && flock(descriptor, LOCK_SH) != 0 && errno == EINTR) continue;
    return descriptor;
}

int folder_lock_to_prune(const char *path, struct failure *failure) {
    enum { WAIT_SECONDS = 60, PAUSE_US = 2000 };
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = WAIT_SECONDS * (1000000 / PAUSE_US); descriptor >= 0; usleep(PAUSE_US)) {
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
        if (errno != EWOULDBLOCK || !tries--) break;
    }
    if (errno == EWOULDBLOCK)
        fail(failure, "%s: other commands have been reading it for %d seconds; try again", path,
             WAIT_SECONDS);
    else
        fail(failure, "%s: %s", path, strerror(errno));
    if (descriptor >= 0) close(descriptor);
    return -1;
}
