#include "tagger/scan/room.h"

#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/memory/areas.h"

#include <fcntl.h>
#include <limits.h>

enum { BYTES_PER_BLOCK = 64, BYTES_ANYWAY = 4 << 20, FILE_BYTES = 4096 };

static void read_file(const char *folder, const char *name, char text[FILE_BYTES]) {
    struct text path = text_in(text, FILE_BYTES);
    text_add(&path, folder);
    text_add(&path, name);
    long file = OS_CALL(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    long got = OS_CALL(SYS_read, file, text, FILE_BYTES - 1);
    text[got > 0 ? got : 0] = '\0';
    OS_CALL(SYS_close, file);
}

/* The number after `key` in a file, or else `otherwise`. */
static uint64_t number_in(const char *folder, const char *name, const char *key,
                          uint64_t otherwise) {
    char text[FILE_BYTES];
    read_file(folder, name, text);
    const char *at = strstr(text, key);
    if (at) at += strlen(key) + strspn(at + strlen(key), " ");
    return at && *at >= '0' && *at <= '9' ? proc_take_number(&at, 10) : otherwise;
}

static const struct hierarchy {
    char line[12], root[24], limit[24], usage[24], cache[24];
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", "\ninactive_file"},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
     "\ntotal_inactive_file"},
};

/* The least room of the group and those above it. Cached files give way. */
static uint64_t group_room(const struct hierarchy *hierarchy, const char *group, uint64_t room) {
    char folder[PATH_MAX];
    struct text text = TEXT_IN(folder);
    text_add(&text, hierarchy->root);
    text_bytes(&text, group, strcspn(group, "\n"));
    for (; strlen(folder) >= strlen(hierarchy->root); *strrchr(folder, '/') = '\0') {
        uint64_t limit = number_in(folder, hierarchy->limit, "", UINT64_MAX);
        if (limit == UINT64_MAX) continue;
        limit += number_in(folder, "/memory.stat", hierarchy->cache, 0);
        uint64_t usage = number_in(folder, hierarchy->usage, "", 0);
        if (limit < usage + room) room = limit > usage ? limit - usage : 0;
    }
    return room;
}

uint64_t memory_room(const char *folder) {
    uint64_t room = number_in("/proc", "/meminfo", "MemAvailable:", UINT64_C(1) << 50) << 10;
    char groups[FILE_BYTES];
    read_file(folder, "/cgroup", groups);
    for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
        const char *line = strstr(groups, hierarchies[i].line);
        if (line) room = group_room(&hierarchies[i], line + strlen(hierarchies[i].line), room);
    }
    return room;
}

/* When sampling, the counts stand for many more blocks than the scan meets. */
uint64_t scan_expected_bytes(const struct ledger_view *view) {
    amount live = {0};
    for (uint32_t i = 1; i < view_count(view, SECTION_CELLS); i++)
        live = amount_sum(live, amount_load(&view->cells[i].live));
    for (uint32_t i = 1; i < view_count(view, SECTION_REMOTES); i++)
        live = amount_less(live, view_remote_freed(&view->remotes[i]));
    for (uint32_t i = 0; i < view_count(view, SECTION_INHERITED); i++)
        live = amount_sum(live, amount_less(amount_load(&view->inherited[i].at_fork),
                                            amount_load(&view->inherited[i].freed)));
    uint32_t gap = view->header->identity.sample_bytes;
    int64_t blocks = gap && live[BYTES] / gap < live[BLOCKS] ? live[BYTES] / gap : live[BLOCKS];
    return BYTES_ANYWAY + (blocks > 0 ? (uint64_t)blocks * BYTES_PER_BLOCK : 0);
}
