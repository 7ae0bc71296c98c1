/* A process at one instant, as a scan reads it: its mappings, its threads' registers, and a way to
 * its memory. It is taken while every thread is stopped. Afterwards the memory comes from the
 * stopped process, from a frozen copy of it, or from pages that were saved meanwhile.
 * Nothing here calls malloc or writes to the process. Needs 32 KiB of stack. */
#pragma once

#include "tagger/base/list.h"
#include "tagger/format/scan.h"
#include "tagger/ledger/view.h"
#include "tagger/scan/cpu.h"

/* Open files of /proc/PID. A process that may not open its own has -1, and reads itself directly.
 */
struct memory_files {
    int memory, pagemap;
};

enum area_source {
    AREA_FROZEN, /* by `frozen` */
    AREA_SAVED,
    AREA_MOVING, /* by `live`, while the process runs on */
    AREA_UNREAD, /* it can hold no pointer, or may not be touched */
};

struct picture_area {
    uint64_t start, end, offset, inode;
    uint32_t name; /* among the picture's texts */
    bool shared, closed, writable, executable;
    enum area_source source;
};

struct picture_thread {
    int tid;
    char name[THREAD_NAME_BYTES];
    struct thread_state state;
};

struct saved_run {
    uint64_t start, end;
    size_t at; /* among the saved bytes */
};

enum { WINDOW_PAGES = 64 };

struct picture {
    char folder[40]; /* the process's, in /proc */
    struct memory_files live, frozen;
    uint64_t anchor_address;
    struct scan_anchor anchor;
    LIST(struct picture_area) areas;
    LIST(struct picture_thread) threads;
    LIST(struct range_record) ranges; /* the ledger's, from the lowest address up */
    index_list epolls;
    word_list epoll_words; /* what the program gave the kernel to hand back with events */
    LIST(char) texts;
    LIST(struct saved_run) runs;
    LIST(char) saved;
    bool short_of_memory;
    uint32_t unread_threads; /* whose registers are not known */
    uint64_t unread_bytes;   /* in use, but reading them failed */

    /* The pages that were last read. */
    uint64_t window_start, window_end;
    uint8_t window_uses[WINDOW_PAGES];
    LIST(char) window;
};

extern INTERNAL const char scan_lacks_memory[];

/* These three give NULL, or why a scan can't be made. */

/* Before the threads are stopped. `tid` is any thread of the process, or 0 for the caller.
 * `picture` starts zeroed, and must be closed in any case. */
const char *picture_open(struct picture *picture, int tid, const struct ledger_view *view);
/* While they are stopped. */
const char *picture_take(struct picture *picture, const struct ledger_view *view);
/* With a `tid` of 0, the caller. */
const char *picture_add_thread(struct picture *picture, int tid, const struct thread_state *state);

void picture_close(struct picture *picture);

struct memory_files memory_files_open(const char *folder);

/* Opens a file of the process's folder: `before`, then `number` unless it is negative, then
 * `after`. Gives the descriptor, or a negative errno. */
int picture_open_file(const char *folder, const char *before, int64_t number, const char *after);

/* Visits the entries of an open folder of /proc whose names are numbers. */
void proc_each_number(int folder, void (*visit)(void *context, int number), void *context);

static inline const char *picture_text(const struct picture *picture, uint32_t text) {
    return picture->texts.rows + text;
}

/* pages.c */

/* NULL if the address is not mapped. */
const struct picture_area *picture_area_at(const struct picture *picture, uint64_t address);

/* Copies the area's pages that are in use, so that the process may run on. */
bool picture_save(struct picture *picture, struct picture_area *area);

enum page_use { PAGE_UNUSED, PAGE_SWAPPED, PAGE_RESIDENT };

/* A page is unused if the process has never written it, and so it holds no pointer. Any other has
 * `bytes`, which are good until the next call of these functions. */
struct page {
    enum page_use use;
    const char *bytes;
};

struct page picture_page(struct picture *picture, uint64_t address);

/* What lies in an unused page reads as zeros. */
void picture_read(struct picture *picture, uint64_t address, void *into, size_t size);
uint64_t picture_word(struct picture *picture, uint64_t address);

/* For what doesn't change, such as a module's headers, whether or not its page is in use. */
bool picture_read_plainly(const struct picture *picture, uint64_t address, void *into, size_t size);
