#include "tagger/thinning/rewrite.h"

#include "tagger/base/os.h"
#include "tagger/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The trailer ends a block. So one write replaces it whole, and few other files need a look. */
enum { TRAILER_BYTES = 128, BLOCK_BYTES = 4096, COPY_BYTES = 64 << 10, DIGITS_MAX = 18 };

static const char trailer_start[] = "\n{\"kind\":\"rewriting\"";

int64_t number_after(const char *line, size_t length, const char *key) {
    const char *at = memmem(line, length, key, strlen(key));
    if (!at) return -1;
    int64_t number = 0;
    unsigned digits = 0;
    for (at += strlen(key); at < line + length && *at >= '0' && *at <= '9'; at++) {
        if (++digits > DIGITS_MAX) return -1;
        number = number * 10 + (*at - '0');
    }
    return digits ? number : -1;
}

/* -1 if the descriptor is no longer this file's. */
static int64_t size_of(const struct trace_file *file) {
    struct stat status = {0};
    bool same = OS_CALL(SYS_fstat, file->descriptor, &status) == 0 &&
                status.st_dev == file->device && status.st_ino == file->inode;
    return same ? status.st_size : -1;
}

long trace_file_lock(const struct trace_file *file, short type) {
    struct flock lock = {.l_type = type, .l_start = TRACE_LOCK_BYTE, .l_len = 1};
    long result =
        OS_CALL(SYS_fcntl, file->descriptor, file->in_program ? F_SETLK : F_OFD_SETLK, &lock);
    return result == -EACCES ? -EAGAIN : result;
}

bool trace_file_read(const struct trace_file *file, void *bytes, size_t length, uint64_t offset) {
    for (size_t done = 0; done < length;) {
        long got = OS_CALL(SYS_pread64, file->descriptor, (char *)bytes + done, length - done,
                           offset + done);
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

bool trace_file_extent(const struct trace_file *file, struct trace_extent *extent) {
    int64_t size = size_of(file);
    if (size < 0) return false;
    *extent = (struct trace_extent){.end = (uint64_t)size};
    if (!size || size % BLOCK_BYTES) return true;
    char trailer[TRAILER_BYTES] = {0};
    if (!trace_file_read(file, trailer, sizeof trailer, (uint64_t)size - sizeof trailer))
        return false;
    int64_t start = number_after(trailer, sizeof trailer, ",\"start\":");
    int64_t end = number_after(trailer, sizeof trailer, ",\"end\":");
    if (memcmp(trailer, trailer_start, strlen(trailer_start)) == 0 && start >= 0 && start < end &&
        end <= size - TRAILER_BYTES)
        *extent = (struct trace_extent){(uint64_t)start, (uint64_t)end, true};
    return true;
}

/* Linux appends even a pwrite, while O_APPEND is set. */
static bool set_appending(const struct trace_file *file, bool on) {
    return size_of(file) >= 0 &&
           OS_CALL(SYS_fcntl, file->descriptor, F_SETFL, on ? O_APPEND : 0) == 0;
}

static bool write_at(const struct trace_file *file, const char *bytes, size_t length,
                     uint64_t offset) {
    return size_of(file) >= 0 &&
           OS_CALL(SYS_pwrite64, file->descriptor, bytes, length, offset) == (long)length;
}

/* Makes the extent the whole file. The text never overlaps its own place at the front, so this can
 * be begun again. */
static bool settle(const struct trace_file *file, struct trace_extent extent) {
    char bytes[COPY_BYTES];
    uint64_t size = extent.end - extent.start;
    bool good = set_appending(file, false);
    for (uint64_t done = 0; good && extent.start && done < size; done += sizeof bytes) {
        size_t length = size - done < sizeof bytes ? size - done : sizeof bytes;
        good = trace_file_read(file, bytes, length, extent.start + done) &&
               write_at(file, bytes, length, done);
    }
    return set_appending(file, true) && good && OS_CALL(SYS_ftruncate, file->descriptor, size) == 0;
}

bool trace_file_join(const struct trace_file *file) {
    struct trace_extent extent;
    if (trace_file_lock(file, F_RDLCK) == -EAGAIN) return false;
    if (!trace_file_extent(file, &extent) || !extent.unfinished) return true;
    bool settled = trace_file_lock(file, F_WRLCK) != -EAGAIN && settle(file, extent);
    trace_file_lock(file, settled ? F_RDLCK : F_UNLCK);
    return settled;
}

static uint64_t trailer_end(const struct rewrite *rewrite) {
    return (2 * rewrite->old_size / BLOCK_BYTES + 2) * BLOCK_BYTES;
}

static bool write_trailer(const struct rewrite *rewrite, uint64_t start, uint64_t end) {
    char trailer[TRAILER_BYTES];
    struct text text = TEXT_IN(trailer);
    text_add(&text, trailer_start);
    text_add(&text, ",\"start\":");
    text_number(&text, (int64_t)start);
    text_add(&text, ",\"end\":");
    text_number(&text, (int64_t)end);
    text_add(&text, "}");
    memset(trailer + text.length, ' ', sizeof trailer - text.length);
    trailer[sizeof trailer - 1] = '\n';
    return write_at(rewrite->file, trailer, sizeof trailer, trailer_end(rewrite) - sizeof trailer);
}

bool rewrite_begin(struct rewrite *rewrite, const struct trace_file *file, uint64_t size) {
    *rewrite = (struct rewrite){.file = file, .old_size = size};
    /* A write past this limit would raise SIGXFSZ. */
    struct rlimit limit = {0};
    if (OS_CALL(SYS_getrlimit, RLIMIT_FSIZE, &limit) < 0 || trailer_end(rewrite) > limit.rlim_cur)
        return false;
    return (set_appending(file, false) && write_trailer(rewrite, 0, size)) ||
           rewrite_end(rewrite, false);
}

bool rewrite_add(void *context, const char *lines, size_t length) {
    struct rewrite *rewrite = context;
    uint64_t offset = rewrite->old_size + rewrite->new_size;
    rewrite->new_size += length;
    return rewrite->new_size <= rewrite->old_size && write_at(rewrite->file, lines, length, offset);
}

bool rewrite_end(struct rewrite *rewrite, bool good) {
    struct trace_extent old = {.end = rewrite->old_size};
    struct trace_extent new = {.start = old.end, .end = old.end + rewrite->new_size};
    good = good && write_trailer(rewrite, new.start, new.end);
    return settle(rewrite->file, good ? new : old) && good;
}
