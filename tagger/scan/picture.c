#include "tagger/scan/picture.h"

#include "tagger/base/text.h"
#include "tagger/memory/areas.h"
#include "tagger/scan/layout.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

const char scan_lacks_memory[] = "there is not enough memory for a scan";

/* Reservations past this size are taken to be empty, since asking about terabytes takes seconds. */
enum { CLOSED_BYTES_MAX = 256 << 20 };

int picture_open_file(const char *folder, const char *before, int64_t number, const char *after) {
    char path[128];
    struct text text = TEXT_IN(path);
    text_add(&text, folder);
    text_add(&text, before);
    if (number >= 0) text_number(&text, number);
    text_add(&text, after);
    return (int)OS_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

struct memory_files memory_files_open(const char *folder) {
    return (struct memory_files){picture_open_file(folder, "/mem", -1, ""),
                                 picture_open_file(folder, "/pagemap", -1, "")};
}

static void close_files(struct memory_files files) {
    if (files.memory >= 0) OS_CALL(SYS_close, files.memory);
    if (files.pagemap >= 0) OS_CALL(SYS_close, files.pagemap);
}

void proc_each_number(int folder, void (*visit)(void *context, int number), void *context) {
    _Alignas(struct dirent64) char entries[4096] = "";
    for (long got; (got = OS_CALL(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long at = 0; at < got; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            if (*name != '.') visit(context, (int)proc_take_number(&name, 10));
        }
}

struct descriptor_search {
    struct picture *picture;
    int folder;
};

static void note_if_epoll(void *context, int number) {
    struct descriptor_search *search = context;
    char name[NUMBER_MAX_DIGITS + 1] = "", target[32] = "";
    digits_of(name, number);
    OS_CALL(SYS_readlinkat, search->folder, name, target, sizeof target - 1);
    if (strcmp(target, "anon_inode:[eventpoll]") == 0)
        search->picture->short_of_memory |= !list_push(&search->picture->epolls, (uint32_t)number);
}

const char *picture_open(struct picture *picture, int tid, const struct ledger_view *view) {
    struct text folder = TEXT_IN(picture->folder);
    text_add(&folder, tid ? "/proc/" : "/proc/thread-self");
    if (tid) text_number(&folder, tid);
    picture->live = picture->frozen = memory_files_open(picture->folder);
    if (tid && (picture->live.memory < 0 || picture->live.pagemap < 0))
        return "its memory may not be read; run heaptag as its user, or as root";
    picture->anchor_address = view->header->scan_anchor;
    if (!picture->anchor_address ||
        !picture_read_plainly(picture, picture->anchor_address, &picture->anchor,
                              sizeof picture->anchor) ||
        picture->anchor.layout != SCAN_LAYOUT)
        return "it runs another version of heaptag's library than this command's";
    struct descriptor_search search = {picture, picture_open_file(picture->folder, "/fd", -1, "")};
    proc_each_number(search.folder, note_if_epoll, &search);
    OS_CALL(SYS_close, search.folder);
    return list_resize(&picture->window, WINDOW_PAGES * PAGE_BYTES) ? NULL : scan_lacks_memory;
}

static bool starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool may_hold_pointers(const struct area *area) {
    bool device = starts(area->name, "/dev/") && !starts(area->name, "/dev/zero") &&
                  !starts(area->name, "/dev/shm/");
    if (device || starts(area->name, "[v") || starts(area->name, "[uprobes")) return false;
    if (area->shared) return area->writable && !area_is_own(area);
    return !area->closed || area->end - area->start <= CLOSED_BYTES_MAX;
}

static void add_area(void *context, struct area area) {
    struct picture *picture = context;
    size_t at = picture->texts.count, size = strlen(area.name) + 1;
    bool added =
        list_resize(&picture->texts, at + size) &&
        list_push(&picture->areas,
                  (struct picture_area){area.start, area.end, area.offset, area.inode, (uint32_t)at,
                                        area.shared, area.closed, area.writable, area.executable,
                                        may_hold_pointers(&area) ? AREA_FROZEN : AREA_UNREAD});
    if (added) memcpy(picture->texts.rows + at, area.name, size);
    picture->short_of_memory |= !added;
}

/* Each watched descriptor has a line "tfd: 5 events: 19 data: 55d0c0de1230 ...". */
static void read_epoll(struct picture *picture, uint32_t number) {
    enum { STEP = 64 << 10 };
    int file = picture_open_file(picture->folder, "/fdinfo/", number, "");
    LIST(char) text = {0};
    size_t length = 0;
    for (long got = 1; got > 0; length += got > 0 ? (size_t)got : 0) {
        picture->short_of_memory |= !list_resize(&text, length + STEP + 1);
        got = picture->short_of_memory ? 0 : OS_CALL(SYS_read, file, text.rows + length, STEP);
    }
    OS_CALL(SYS_close, file);
    for (const char *at = text.rows; at && (at = strstr(at, " data:"));) {
        at += strlen(" data:");
        at += strspn(at, " ");
        uint64_t word = proc_take_number(&at, 16);
        picture->short_of_memory |= !list_push(&picture->epoll_words, word);
    }
    list_close(&text);
}

const char *picture_take(struct picture *picture, const struct ledger_view *view) {
    int maps = picture_open_file(picture->folder, "/maps", -1, "");
    enum listing listing = areas_each(maps, UINT_MAX, add_area, picture);
    OS_CALL(SYS_close, maps);
    /* The memory's file is of no use once the process has called exec. */
    if (listing != LISTING_WHOLE || !picture_read_plainly(picture, picture->anchor_address,
                                                          &picture->anchor, sizeof picture->anchor))
        return "its mappings can't be read from /proc";
    for (uint32_t i = view_count(view, SECTION_RANGES); i-- > 0;)
        picture->short_of_memory |= !list_push(&picture->ranges, view->ranges[i]);
    list_each (number, &picture->epolls) read_epoll(picture, *number);
    return picture->short_of_memory ? scan_lacks_memory : NULL;
}

const char *picture_add_thread(struct picture *picture, int tid, const struct thread_state *state) {
    struct picture_thread thread = {.tid = tid, .state = *state};
    int file = tid ? picture_open_file("/proc/", "", tid, "/comm")
                   : picture_open_file(picture->folder, "/comm", -1, "");
    OS_CALL(SYS_read, file, thread.name, sizeof thread.name - 1);
    OS_CALL(SYS_close, file);
    thread.name[strcspn(thread.name, "\n")] = '\0';
    return list_push(&picture->threads, thread) ? NULL : scan_lacks_memory;
}

void picture_close(struct picture *picture) {
    if (!picture->folder[0]) return;
    if (picture->frozen.memory != picture->live.memory) close_files(picture->frozen);
    close_files(picture->live);
    list_close(&picture->areas);
    list_close(&picture->threads);
    list_close(&picture->ranges);
    list_close(&picture->epolls);
    list_close(&picture->epoll_words);
    list_close(&picture->texts);
    list_close(&picture->runs);
    list_close(&picture->saved);
    list_close(&picture->window);
}
