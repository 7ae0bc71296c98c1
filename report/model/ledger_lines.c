/* From a ledger to lines, and the only places where the tool writes to a trace. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/model/ledger_file.h"
#include "report/model/trace_text.h"
#include "tagger/trace/recover.h"

static struct recover_facts facts_of(const struct ledger_file *ledger) {
    return (struct recover_facts){.rss_bytes = ledger->residence.rss_bytes,
                                  .own_bytes = ledger->residence.own_bytes,
                                  .resident = ledger->residence.resident,
                                  .sharing = ledger->residence.sharing,
                                  .running = ledger->running};
}

static bool write_to_stream(void *stream, const char *lines, size_t length) {
    return fwrite(lines, 1, length, stream) == length;
}

bool ledger_file_rest(const struct ledger_file *ledger, bool with_header, char **text,
                      size_t *length, struct failure *failure) {
    FILE *stream = open_memstream(text, length);
    bool good = stream && recover_rest(ledger->view, with_header, facts_of(ledger),
                                       (struct line_sink){write_to_stream, stream});
    if (stream && fclose(stream) != 0) good = false;
    return good || fail(failure, "%s: too large for the memory there is", ledger->path);
}

struct appender {
    const char *path;
    int descriptor;
    int error;
    uid_t owner;
    size_t size, whole_size; /* when opened; and without a last line that was cut off */
};

static bool append(void *context, const char *lines, size_t length) {
    struct appender *appender = context;
    while (length && !appender->error) {
        ssize_t written = write(appender->descriptor, lines, length);
        if (written > 0) {
            lines += written;
            length -= (size_t)written;
        } else {
            appender->error = written < 0 ? errno : ENOSPC;
        }
    }
    return !appender->error;
}

static bool appender_close(struct appender *appender, struct failure *failure) {
    if (close(appender->descriptor) != 0 && !appender->error) appender->error = errno;
    return !appender->error || fail(failure, "%s: %s", appender->path, strerror(appender->error));
}

static bool appender_open(struct appender *appender, const char *path, int flags,
                          struct failure *failure) {
    *appender = (struct appender){.path = path};
    appender->descriptor = open_regular(path, O_RDWR | O_APPEND | O_NOFOLLOW | flags, failure);
    if (appender->descriptor < 0) return false;
    struct stat status;
    struct mapping text;
    if (fstat(appender->descriptor, &status) != 0 ||
        !mapping_open(&text, appender->descriptor, PROT_READ)) {
        appender->error = errno;
        appender_close(appender, failure);
        return false;
    }
    if (is_gzip(&text)) {
        mapping_close(&text);
        close(appender->descriptor);
        return fail(failure, "%s: it is compressed, so nothing can be added; gunzip it", path);
    }
    const char *newline = text.size ? memrchr(text.bytes, '\n', text.size) : NULL;
    appender->owner = status.st_uid;
    appender->size = text.size;
    appender->whole_size = newline ? (size_t)(newline - text.bytes) + 1 : 0;
    mapping_close(&text);
    return true;
}

/* Whether the last line is cut off for good, and not just half written by the process. The kernel
 * locks a file during a write, so our empty write returns only once the process's has ended. */
static bool is_cut_off(const struct appender *appender) {
    struct stat status;
    return appender->whole_size != appender->size && write(appender->descriptor, "", 0) == 0 &&
           fstat(appender->descriptor, &status) == 0 && (size_t)status.st_size == appender->size;
}

bool ledger_file_snapshot(const struct ledger_file *ledger, const char *label, int64_t *seq,
                          struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, trace_path_beside(ledger->path), 0, failure)) return false;
    if (!appender.whole_size || appender.owner != ledger->owner) {
        appender_close(&appender, failure);
        return fail(failure, "%s: %s; `heaptag report` can still read the ledger", appender.path,
                    appender.whole_size ? "its owner is not the ledger's" : "it has no header");
    }
    if (is_cut_off(&appender)) append(&appender, "\n", 1);
    *seq = recover_snapshot(ledger->view, facts_of(ledger), label,
                            (struct line_sink){append, &appender});
    if (*seq < 0 && !appender.error) appender.error = ENOMEM;
    return appender_close(&appender, failure);
}

bool process_snapshot(pid_t pid, int64_t *seq, const char **path, struct failure *failure) {
    struct ledger_file ledger;
    if (!ledger_file_of_process(&ledger, pid, true, failure)) return false;
    *path = trace_path_beside(ledger.path);
    bool good = ledger_file_snapshot(&ledger, NULL, seq, failure);
    ledger_file_close(&ledger);
    return good;
}

/* For a trace whose process is dead, so that no line is still on its way. */
static bool drop_partial_line(const struct appender *appender) {
    return ftruncate(appender->descriptor, (off_t)appender->whole_size) == 0;
}

bool ledger_file_fold(const struct ledger_file *ledger, struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, trace_path_beside(ledger->path), O_CREAT, failure)) return false;
    if (!drop_partial_line(&appender)) {
        appender.error = errno;
    } else if (!recover_rest(ledger->view, appender.whole_size == 0, (struct recover_facts){0},
                             (struct line_sink){append, &appender})) {
        if (!appender.error) appender.error = ENOMEM;
        drop_partial_line(&appender);
    }
    if (!appender_close(&appender, failure)) return false;
    return unlink(ledger->path) == 0 || errno == ENOENT ||
           fail(failure, "%s: %s", ledger->path, strerror(errno));
}

bool trace_append_ending(const char *path, int signal, struct failure *failure) {
    struct appender appender;
    if (!appender_open(&appender, path, 0, failure)) return false;
    const char *line = name_printf("{\"kind\":\"ending\",\"signal\":%d}\n", signal);
    if (appender.whole_size && drop_partial_line(&appender) &&
        !append(&appender, line, strlen(line)))
        drop_partial_line(&appender);
    return appender_close(&appender, failure);
}
