#include "preload/output/files.h"

#include "preload/output/running.h"
#include "preload/state/descriptors.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/thinning/thin.h"
#include "tagger/trace/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>

enum { NAMES_TRIED = 10000, NAME_IN_FILE_MAX = 200 };
enum { CREATE = O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, APPEND = O_RDWR | O_APPEND };

static char trace_path[PATH_MAX + NAME_MAX];
static char ledger_path[PATH_MAX + NAME_MAX];
static struct kept_file trace;
static ino_t ledger_inode; /* 0 while the ledger has no file */
static bool chrooted;
static enum { APART, JOINED, HELD_OFF } standing; /* among the trace's writers */

/* A store or write past the limit would raise SIGXFSZ. */
static bool size_allowed(uint64_t size) {
    struct rlimit limit = {0};
    return OS_CALL(SYS_getrlimit, RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

static long make_folder(void) {
    char *path = trace_path;
    text_copy(path, sizeof trace_path, profiler.settings.out);
    for (char *end = path + strlen(path) - 1; end > path && *end == '/'; end--) *end = '\0';
    struct stat status = {0};
    if (OS_CALL(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        bool planted =
            S_ISLNK(status.st_mode) && status.st_uid != 0 && status.st_uid != OS_CALL(SYS_geteuid);
        return planted ? -ELOOP : 0;
    }
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        OS_CALL(SYS_mkdirat, AT_FDCWD, path, 0777);
        *slash = '/';
    }
    long result = OS_CALL(SYS_mkdirat, AT_FDCWD, path, 0777);
    return result == -EEXIST ? 0 : result;
}

static void compose(char *path, unsigned attempt, const char *ending) {
    const char *program = profiler.identity.program;
    struct text text = text_in(path, sizeof trace_path);
    text_add(&text, profiler.settings.out);
    text_add(&text, "/");
    text_bytes(&text, program, strnlen(program, NAME_IN_FILE_MAX));
    text_add(&text, ".");
    text_number(&text, fork_page.pid);
    if (attempt) {
        text_add(&text, ".");
        text_number(&text, attempt);
    }
    text_add(&text, ending);
}

static long create_trace(void) {
    long result = chrooted ? -EXDEV : make_folder();
    for (unsigned attempt = 0; result == 0 || (result == -EEXIST && attempt < NAMES_TRIED);
         attempt++) {
        compose(trace_path, attempt, ".jsonl");
        compose(ledger_path, attempt, ".live");
        struct stat status;
        result = OS_CALL(SYS_newfstatat, AT_FDCWD, ledger_path, &status, AT_SYMLINK_NOFOLLOW) == 0
                     ? -EEXIST
                     : OS_CALL(SYS_openat, AT_FDCWD, trace_path, CREATE | APPEND, 0600);
        if (result >= 0) return descriptor_keep(&trace, result);
    }
    trace_path[0] = '\0';
    return result;
}

/* Makes the ledger's file and hands it to `use`. The mapping outlives the descriptor. */
static long with_ledger_file(long (*use)(int descriptor)) {
    if (!profiler.forks_seen) return -ENOSYS;
    if (!size_allowed(ledger_file_size())) return -EFBIG;
    long descriptor = OS_CALL(SYS_openat, AT_FDCWD, ledger_path, CREATE | O_RDWR, 0600);
    if (descriptor < 0) return descriptor;
    struct stat status = {0};
    running_lock_take(ledger_path, (int)descriptor);
    long result = OS_CALL(SYS_fstat, descriptor, &status);
    if (result == 0) result = OS_CALL(SYS_ftruncate, descriptor, ledger_file_size());
    if (result == 0) result = use((int)descriptor);
    OS_CALL(SYS_close, descriptor);
    if (result < 0) {
        running_lock_drop();
        OS_CALL(SYS_unlinkat, AT_FDCWD, ledger_path);
    }
    ledger_inode = result < 0 ? 0 : status.st_ino;
    return result;
}

static long open_ledger(int descriptor) {
    struct ledger *ledger = &profiler.heap.ledger;
    long result = ledger_open(ledger, descriptor, fork_page.pid, &profiler.identity);
    if (result == 0) ledger->view.header->trace_max = settings_trace_max(&profiler.settings);
    return result;
}

static long move_ledger(int descriptor) {
    return ledger_move(&profiler.heap.ledger, descriptor) ? 0 : -ENOSPC;
}

static void note_private_ledger(long error) {
    profiler_limit(LIMIT_LEDGER_PRIVATE, os_error_text(error),
                   "the ledger has no file, so it can't be read from outside, and counts since "
                   "the last snapshot are lost if the process is killed");
}

static long write_whole(struct kept_file *file, const char *lines, size_t length) {
    struct stat before = {0};
    if (!descriptor_holds(file, &before)) return -EBADF;
    if (!size_allowed((uint64_t)before.st_size + length)) return -EFBIG;
    long written = OS_CALL(SYS_write, file->number, lines, length);
    if (written == (long)length) return 0;
    if (written > 0) OS_CALL(SYS_ftruncate, file->number, before.st_size);
    return written < 0 ? written : -ENOSPC;
}

static struct trace_file trace_file_of(const struct kept_file *file) {
    return (struct trace_file){file->number, file->device, file->inode, .in_program = true};
}

static void let_go(struct kept_file *kept) {
    struct trace_file file = trace_file_of(kept);
    if (descriptor_holds(kept, &(struct stat){0})) trace_file_lock(&file, F_UNLCK);
}

static bool append_to(void *kept, const char *lines, size_t length) {
    struct trace_file file = trace_file_of(kept);
    bool written = descriptor_holds(kept, &(struct stat){0}) && trace_file_join(&file) &&
                   write_whole(kept, lines, length) == 0;
    let_go(kept);
    return written;
}

/* A child with no files of its own may still hold its parent's trace. */
static void tell_parent(struct kept_file *parent, long error) {
    char buffer[160];
    struct text text = TEXT_IN(buffer);
    text_add(&text, "a forked child has no profile, as it could not make its files: ");
    text_add(&text, os_error_text(error));
    struct lines lines;
    lines_open(&lines, (struct line_sink){append_to, parent});
    line_begin(&lines, "limit");
    PUT_STRING(&lines, "code", limit_code(LIMIT_CHILD_UNWRITABLE));
    PUT_STRING(&lines, "text", buffer);
    line_end(&lines);
    lines_flush(&lines);
    lines_close(&lines);
}

bool files_open(void) {
    struct kept_file parent = trace;
    trace = (struct kept_file){0};
    ledger_inode = 0;
    standing = APART;
    running_lock_forget();
    long result = create_trace();
    if (result < 0) {
        char buffer[160];
        struct text text = TEXT_IN(buffer);
        text_add(&text, "no profile can be written there: ");
        text_add(&text, os_error_text(result));
        profiler_complain(profiler.settings.out, buffer);
        if (parent.open) tell_parent(&parent, result);
    } else {
        result = with_ledger_file(open_ledger);
    }
    descriptor_close(&parent);
    descriptor_rest(&trace);
    if (result == 0) return true;
    if (open_ledger(-1) < 0) return false;
    note_private_ledger(result);
    return true;
}

static void restore_ledger(void) {
    /* Another thread's counts would be lost between the copy and the new mapping. */
    long result = os_single_threaded() ? with_ledger_file(move_ledger) : -ENOENT;
    if (result < 0) note_private_ledger(result);
}

static bool trace_is_gone(void) {
    struct stat status = {0};
    if (descriptor_holds(&trace, &status)) return status.st_nlink == 0;
    /* Not blocking, since the name may by now be a FIFO's. */
    long opened =
        OS_CALL(SYS_openat, AT_FDCWD, trace_path, APPEND | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK);
    struct kept_file found = {0};
    if (descriptor_keep(&found, opened) < 0) return opened == -ENOENT || opened == -ELOOP;
    bool same = found.device == trace.device && found.inode == trace.inode;
    if (same)
        trace = found;
    else
        descriptor_close(&found);
    return !same;
}

static void remove_ledger(void) {
    struct stat status = {0};
    if (ledger_inode &&
        OS_CALL(SYS_newfstatat, AT_FDCWD, ledger_path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_ino == ledger_inode && OS_CALL(SYS_unlinkat, AT_FDCWD, ledger_path) == 0)
        ledger_inode = 0;
}

static void empty_spool(void) {
    STORE_RELEASE(profiler.heap.ledger.view.header->sections[SECTION_SPOOL].count, 0);
}

bool files_begin_writing(void) {
    if (!trace_is_gone() || chrooted) return false;
    bool deleted = trace_path[0] != '\0';
    descriptor_close(&trace);
    remove_ledger();
    if (create_trace() < 0) return false;
    if (deleted)
        profiler_limit(LIMIT_TRACE_DELETED, NULL,
                       "the trace was deleted while the process ran, with its earlier snapshots");
    empty_spool();
    restore_ledger();
    return true;
}

void files_join_writers(void) {
    struct trace_file file = trace_file_of(&trace);
    if (trace.open && profiler.heap.ledger.view.header->trace_max)
        standing = trace_file_join(&file) ? JOINED : HELD_OFF;
}

static long write_spool(void) {
    if (standing == HELD_OFF) return -EAGAIN;
    const struct ledger_view *view = &profiler.heap.ledger.view;
    size_t spooled = view_count(view, SECTION_SPOOL);
    long result = spooled ? write_whole(&trace, view->spool, spooled) : 0;
    if (result == 0) empty_spool();
    return result;
}

bool files_are_stuck(void) {
    return view_count(&profiler.heap.ledger.view, SECTION_SPOOL) && write_spool() < 0;
}

void files_thin(void) {
    struct trace_file file = trace_file_of(&trace);
    if (standing == JOINED && trace.open) thin_if_due(&file, &profiler.heap.ledger.view);
}

bool files_append(void *unused __attribute__((unused)), const char *lines, size_t length) {
    struct ledger *ledger = &profiler.heap.ledger;
    long result = write_spool() ?: write_whole(&trace, lines, length);
    if (result == 0) return true;
    if (os_confinement() == CONFINED_NOT && standing != HELD_OFF)
        profiler_limit(LIMIT_TRACE_UNWRITABLE, os_error_text(result),
                       "the trace could not be written, so snapshots were kept in the ledger");
    int64_t at = ledger_next(ledger, SECTION_SPOOL, length);
    if (at < 0) return false;
    memcpy(ledger->view.spool + at, lines, length);
    ledger_commit(ledger, SECTION_SPOOL, length);
    return true;
}

void files_end_writing(void) {
    if (standing == JOINED) let_go(&trace);
    standing = APART;
    descriptor_rest(&trace);
}

void files_finish(void) {
    if (!view_count(&profiler.heap.ledger.view, SECTION_SPOOL))
        remove_ledger();
    else if (!ledger_inode && trace.inode)
        profiler_complain(trace_path, "the trace could not be written to its end");
}

void files_discard(void) {
    remove_ledger();
    if (!chrooted && !trace_is_gone() && OS_CALL(SYS_unlinkat, AT_FDCWD, trace_path) == 0)
        trace_path[0] = '\0';
    descriptor_close(&trace);
}

void files_resume(void) {
    if (!ledger_inode && trace_path[0] && !chrooted) restore_ledger();
}

void files_close(void) {
    descriptor_close(&trace);
}

void files_note_chroot(void) {
    chrooted = true;
}
