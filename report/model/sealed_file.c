/* Putting `symbols` lines into a trace's file. They are appended, one write each, except that a
 * finished trace must still end with its diff: that one is copied with the lines before its closing
 * snapshot, and the copy takes its place. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/base/replace.h"
#include "report/model/appender.h"
#include "report/model/sealed.h"

/* Only other sealers take this lock. One of them may replace the file while we wait for it. */
static int open_locked(const char *path, struct stat *status, struct failure *failure) {
    for (;;) {
        int descriptor = open_regular(path, O_RDWR | O_NOFOLLOW, failure);
        if (descriptor < 0) return -1;
        fcntl(descriptor, F_OFD_SETLKW,
              &(struct flock){.l_type = F_WRLCK, .l_start = SEAL_LOCK_BYTE, .l_len = 1});
        struct stat now;
        if (fstat(descriptor, status) != 0 || stat(path, &now) != 0 || now.st_ino == status->st_ino)
            return descriptor;
        close(descriptor);
    }
}

/* An exec may yet fail, and its process then writes on. */
static bool is_finished(const struct trace *trace) {
    const char *ledger = ledger_path_beside(trace->path);
    if (ledger && access(ledger, F_OK) == 0) return false;
    if (trace->fate == FATE_EXECED) return kill((pid_t)trace->header.pid, 0) != 0 && errno == ESRCH;
    return trace->fate == FATE_EXITED || trace->fate == FATE_DIED || trace->fate == FATE_DETACHED;
}

/* Where the line before the one at `start` starts. */
static size_t line_before(const struct mapping *text, size_t start) {
    const char *newline = start > 1 ? memrchr(text->bytes, '\n', start - 1) : NULL;
    return newline ? (size_t)(newline - text->bytes) + 1 : 0;
}

static bool line_starts(const struct mapping *text, size_t start, const char *words) {
    return text->size - start >= strlen(words) &&
           memcmp(text->bytes + start, words, strlen(words)) == 0;
}

/* Where the lines that close the trace start: its last snapshot, its diff and its ending. 0 if it
 * doesn't close so. */
static size_t closing_start(const struct mapping *text) {
    size_t start = line_before(text, text->size);
    if (line_starts(text, start, "{\"kind\":\"ending\"")) start = line_before(text, start);
    if (!line_starts(text, start, "{\"kind\":\"diff\"")) return 0;
    size_t before = line_before(text, start);
    return line_starts(text, before, "{\"kind\":\"snapshot\"") ? before : start;
}

struct sealing {
    const char *path, *lines;
    size_t length;
    struct stat status;
    struct mapping text;
    bool finished;
};

static bool insert_lines(const struct sealing *sealing, size_t at, struct failure *failure) {
    struct replacement copy;
    if (!replacement_open(&copy, sealing->path, failure)) return false;
    fwrite(sealing->text.bytes, 1, at, copy.stream);
    fwrite(sealing->lines, 1, sealing->length, copy.stream);
    fwrite(sealing->text.bytes + at, 1, sealing->text.size - at, copy.stream);
    struct stat now;
    bool good = true;
    if (fchown(fileno(copy.stream), sealing->status.st_uid, sealing->status.st_gid) != 0 &&
        sealing->status.st_uid != geteuid())
        good = fail(failure, "%s: only its owner can seal it", sealing->path);
    else if (stat(sealing->path, &now) != 0 || (size_t)now.st_size != sealing->text.size)
        good = fail(failure, "%s changed meanwhile; seal it again", sealing->path);
    return replacement_close(&copy, good, failure);
}

static bool append_lines(const struct sealing *sealing, struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, sealing->path, 0, failure)) return false;
    size_t tail = appender.size - appender.whole_size;
    bool torn = tail && appender.size == sealing->text.size &&
                sealed_torn_length(sealing->text.bytes + appender.whole_size, tail) == tail;
    if (!torn || !sealing->finished || !appender_cut_back(&appender)) appender_end_line(&appender);
    const char *end = sealing->lines + sealing->length;
    for (const char *line = sealing->lines; line < end;) {
        size_t length = strcspn(line, "\n") + 1;
        appender_write(&appender, line, length);
        line += length;
    }
    if (appender.error && sealing->finished && (!tail || torn)) appender_cut_back(&appender);
    return appender_close(&appender, failure);
}

/* In another user's, a link could take the trace's place just before it is replaced. */
static bool is_in_own_folder(const char *path) {
    struct stat folder;
    return stat(name_printf("%.*s.", (int)(lbasename(path) - path), path), &folder) == 0 &&
           folder.st_uid == geteuid() && !(folder.st_mode & S_IWOTH);
}

bool sealed_store(const struct trace *trace, const char *lines, size_t length,
                  struct failure *failure) {
    if (!trace->file.bytes)
        return fail(failure, "%s: its trace is lost, and a ledger can't hold names", trace->path);
    struct sealing sealing = {trace->path, lines, length, .finished = is_finished(trace)};
    int descriptor = open_locked(trace->path, &sealing.status, failure);
    if (descriptor < 0) return false;
    /* A limit on the size of files is then an error like a full disk. */
    sighandler_t handler = signal(SIGXFSZ, SIG_IGN);
    bool good = mapping_open(&sealing.text, descriptor, PROT_READ) ||
                fail(failure, "%s: %s", trace->path, strerror(errno));
    if (good) {
        size_t closing =
            sealing.finished && is_in_own_folder(trace->path) ? closing_start(&sealing.text) : 0;
        good = closing ? insert_lines(&sealing, closing, failure) : append_lines(&sealing, failure);
    }
    signal(SIGXFSZ, handler);
    mapping_close(&sealing.text);
    close(descriptor);
    return good;
}
