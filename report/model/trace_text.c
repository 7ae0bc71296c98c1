#include "report/model/trace_text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "report/model/trace.h"

enum { CHUNK_BYTES = 1 << 15 };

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

bool trace_text_open(struct mapping *text, const char *path, enum text_extent extent,
                     struct limits *limits, struct failure *failure) {
    if (!mapping_of_file(text, path, failure)) return false;
    if (!is_gzip(text)) return true;
    mapping_close(text);
    return inflate_file(text, path, extent, limits, failure);
}
