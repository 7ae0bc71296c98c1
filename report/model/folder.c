#include "report/model/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "report/base/map.h"
#include "report/model/ledger_file.h"

static int by_start(const void *left, const void *right) {
    const struct folder_entry *a = left;
    const struct folder_entry *b = right;
    int order = ORDER(a->header.start_unix_us, b->header.start_unix_us);
    return order ? order : strverscmp(a->path, b->path);
}

static void add_file(struct folder *folder, const char *path) {
    const char *trace_path = trace_path_beside(path);
    if (!trace_path || (trace_path != path && access(trace_path, F_OK) == 0)) return;
    struct folder_entry entry = {.path = path};
    struct failure failure;
    if (trace_load_header(&entry.header, path, &failure))
        *array_add(&folder->entries) = entry;
    else
        *array_add(&folder->refusals) = failure.text;
}

bool folder_list(struct folder *folder, const char *path, struct failure *failure) {
    *folder = (struct folder){0};
    DIR *listing = opendir(path);
    if (!listing) return fail(failure, "%s: %s", path, strerror(errno));
    const char *separator = ends_with(path, "/") ? "" : "/";
    for (const struct dirent *file; (file = readdir(listing));)
        add_file(folder, name_printf("%s%s%s", path, separator, file->d_name));
    closedir(listing);
    array_sort(&folder->entries, by_start);
    return true;
}

void folder_free(struct folder *folder) {
    free(folder->entries.rows);
    free(folder->refusals.rows);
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
