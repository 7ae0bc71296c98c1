#include "report/model/trace_text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "report/model/trace.h"

enum { CHUNK_BYTES = 1 << 15, WAIT_SECONDS = 5, PAUSE_US = 2000 };

bool is_gzip(const struct mapping *file) {
    return file->size >= 2 && memcmp(file->bytes, "\x1f\x8b", 2) == 0;
}

/* From zlib 1.3.2 each read clears the error of a file that is cut off, so the first is kept. */
static int read_chunk(gzFile source, char *chunk, int *error) {
    int got = gzread(source, chunk, CHUNK_BYTES);
    if (*error == Z_OK) gzerror(source, error);
    return got;
}

/* It stops inside a line that is too long, which the parser then refuses. */
static bool inflate_into(int copy, gzFile source, enum text_extent extent, const char *path,
                         int *error, struct failure *failure) {
    char chunk[CHUNK_BYTES];
    size_t size = 0;
    size_t line_bytes = 0;
    for (int got; line_bytes <= TRACE_LINE_MAX && (got = read_chunk(source, chunk, error)) > 0;) {
        if ((size += (size_t)got) > TRACE_INFLATED_MAX)
            return fail(failure, "%s: it holds over %d GB, too much to read compressed; gunzip it",
                        path, TRACE_INFLATED_MAX >> 30);
        if (write(copy, chunk, (size_t)got) != got)
            return fail(failure, "%s: no memory to decompress it; gunzip it", path);
        line_bytes = memchr(chunk, '\n', (size_t)got) ? 0 : line_bytes + (size_t)got;
        if (extent == TEXT_FIRST_LINE && !line_bytes) break;
    }
    return true;
}

static bool inflate_file(struct mapping *text, const char *path, enum text_extent extent,
                         struct limits *limits, struct failure *failure) {
    gzFile source = gzopen(path, "rbe");
    int copy = source ? memfd_create("trace", MFD_CLOEXEC) : -1;
    int error = Z_OK;
    bool good = copy >= 0 ? inflate_into(copy, source, extent, path, &error, failure)
                          : fail(failure, "%s: %s", path, strerror(errno));
    if (good && !mapping_open(text, copy, PROT_READ))
        good = fail(failure, "%s: %s", path, strerror(errno));
    if (!good) error = Z_OK;
    if (error && !text->size)
        good = fail(failure, "%s: its compressed data is cut off or damaged", path);
    else if (error == Z_BUF_ERROR)
        limits_add(limits, LIMIT_TRACE_TRUNCATED, "the compressed trace is cut off");
    else if (error)
        limits_add(limits, LIMIT_TRACE_DAMAGED, "the compressed trace is damaged");
    if (copy >= 0) close(copy);
    gzclose(source);
    return good;
}

bool trace_file_share(struct trace_file *file, int descriptor, bool to_append) {
    struct stat status = {0};
    fstat(descriptor, &status);
    *file = (struct trace_file){descriptor, status.st_dev, status.st_ino, .in_program = false};
    for (int tries = WAIT_SECONDS * (1000000 / PAUSE_US); tries--; usleep(PAUSE_US))
        if (to_append ? trace_file_join(file) : trace_file_lock(file, F_RDLCK) != -EAGAIN)
            return true;
    return false;
}

static bool copy_extent(struct mapping *text, const struct trace_file *file,
                        struct trace_extent extent) {
    size_t size = extent.end - extent.start;
    if (!size) return true;
    char *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (bytes == MAP_FAILED) return false;
    *text = (struct mapping){bytes, size};
    return trace_file_read(file, bytes, size, extent.start);
}

/* A mapping keeps the lock, so a trace that may yet be thinned is copied instead. The lock can't be
 * had from a process that was stopped as it thinned; its trace reads well while it stays so. */
static bool open_whole(struct mapping *text, const char *path, struct failure *failure) {
    int descriptor = open_regular(path, O_RDONLY, failure);
    if (descriptor < 0) return false;
    struct trace_file file;
    struct trace_extent extent = {0}, after = {0};
    bool locked = trace_file_share(&file, descriptor, false);
    const char *ledger = ledger_path_beside(path);
    bool good = trace_file_extent(&file, &extent);
    if (good && locked && !extent.unfinished && !(ledger && access(ledger, F_OK) == 0))
        good = mapping_open(text, descriptor, PROT_READ);
    else if (good)
        good = copy_extent(text, &file, extent);
    if (!good)
        fail(failure, "%s: %s", path, strerror(errno));
    else if (!locked && (!trace_file_extent(&file, &after) || after.start != extent.start ||
                         after.end != extent.end))
        good = fail(failure, "%s: it is being thinned; try again", path);
    close(descriptor);
    return good;
}

bool trace_text_open(struct mapping *text, const char *path, enum text_extent extent,
                     struct limits *limits, struct failure *failure) {
    /* No thinning changes the first line. */
    if (!(extent == TEXT_WHOLE ? open_whole : mapping_of_file)(text, path, failure)) return false;
    if (!is_gzip(text)) return true;
    mapping_close(text);
    return inflate_file(text, path, extent, limits, failure);
}
