#include "report/model/appender.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/model/trace_text.h"

bool appender_write(void *context, const char *lines, size_t length) {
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

bool appender_close(struct appender *appender, struct failure *failure) {
    if (close(appender->descriptor) != 0 && !appender->error) appender->error = errno;
    return !appender->error || fail(failure, "%s: %s", appender->path, strerror(appender->error));
}

bool appender_open(struct appender *appender, const char *path, int flags,
                   struct failure *failure) {
    *appender = (struct appender){.path = path};
    appender->descriptor = open_regular(path, O_RDWR | O_APPEND | O_NOFOLLOW | flags, failure);
    if (appender->descriptor < 0) return false;
    if (!trace_file_share(&appender->file, appender->descriptor, true)) {
        close(appender->descriptor);
        return fail(failure, "%s: it is being thinned, by a process that may be stopped", path);
    }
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

void appender_end_line(struct appender *appender) {
    if (is_cut_off(appender)) appender_write(appender, "\n", 1);
}

bool appender_cut_back(const struct appender *appender) {
    return ftruncate(appender->descriptor, (off_t)appender->whole_size) == 0;
}
