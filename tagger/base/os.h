/* The one way to the kernel from inside the program. Calls go straight to it, so they leave errno
 * alone, are no cancellation points, pass no wrapper, and are safe in a signal handler. Once the
 * program confines itself, the calls that its filter may forbid fail here with EPERM. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

enum confinement {
    CONFINED_NOT,
    CONFINED_TO_MEMORY, /* only the calls that an allocator makes */
    CONFINED_WHOLLY,
};

void os_confine(enum confinement confinement);
enum confinement os_confinement(void);

/* OS_CALL(SYS_name, up to six arguments) gives the result, or a negative errno. */
long os_call(long number, long a, long b, long c, long d, long e, long f);
#define OS_CALL(...) OS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define OS_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    os_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Zeroed private memory, or NULL. */
void *os_map(size_t size);
void os_unmap(void *start, size_t size);

struct mapped_file {
    const char *bytes;
    size_t size;
};

/* Maps a whole regular file for reading. Gives 0 or a negative errno. */
long os_map_file(const char *path, struct mapped_file *file);
void os_unmap_file(struct mapped_file file);

/* The text for a negative errno. */
const char *os_error_text(long result);
