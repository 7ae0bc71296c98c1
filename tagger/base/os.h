/* The one way to the kernel from inside the program. Calls go straight to it, so they leave errno
 * alone, are no cancellation points, pass no wrapper, and are safe in a signal handler. Once the
 * program confines itself, the calls that its filter may forbid fail here with EPERM. */
#pragma once

#include "tagger/cpu/cpu.h"

#include <stddef.h>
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

/* Sleeps for under a second. nanosleep would make the kernel forget how to restart the call that an
 * attach has interrupted. */
void os_pause(long ns);

/* Whether the page at this address can be read. Even a confined process may ask. */
bool os_can_read(uintptr_t page);

/* False under an emulator, such as qemu-user, whose madvise says yes to anything and does nothing.
 */
bool os_heeds_advice(void);

/* glibc's __libc_single_threaded, once someone has found it. Before 2.32 there is none. */
extern INTERNAL const char *os_single_threaded_flag;

/* True until the process makes its second thread. */
ALWAYS_INLINE bool os_single_threaded(void) {
    return LIKELY(os_single_threaded_flag) ? *os_single_threaded_flag : !cpu_threads_were_made();
}

/* Regions have this much of heaptag's area, and os_map the rest. */
#define REGIONS_AREA_SIZE (OWN_AREA_SIZE - (UINT64_C(1) << 36))

/* How far into each part this process starts. */
uint64_t os_random_shift(void);

/* The program is about to have the kernel lock all new mappings in memory. */
void os_expect_locked_mappings(void);

/* For an attach: finds out whether the program has asked for that already. */
void os_detect_locked_mappings(void);

/* mmap, but the mapping is never locked, and takes at most a page of RLIMIT_MEMLOCK for a moment.
 * Gives the address, or a negative errno. */
long os_map_unlocked(uintptr_t place, size_t size, int access, int flags, int descriptor,
                     uint64_t offset);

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

/* "HUP" for SIGHUP; NULL for a real-time signal. */
const char *os_signal_name(int signal);
