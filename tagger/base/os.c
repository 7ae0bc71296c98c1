#include "tagger/base/os.h"

#include "tagger/base/atomic.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

static _Atomic enum confinement confined;
static _Atomic bool new_mappings_are_locked;
const char *os_single_threaded_flag;

void os_confine(enum confinement confinement) {
    atomic_store(&confined, confinement);
}

enum confinement os_confinement(void) {
    return LOAD_RELAXED(confined);
}

static bool allocators_call(long number) {
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_madvise || number == SYS_futex;
}

long os_call(long number, long a, long b, long c, long d, long e, long f) {
    enum confinement now = os_confinement();
    if (now == CONFINED_WHOLLY || (now == CONFINED_TO_MEMORY && !allocators_call(number)))
        return -EPERM;
    return cpu_system_call(number, a, b, c, d, e, f);
}

void os_pause(long ns) {
    OS_CALL(SYS_ppoll, NULL, 0, &(struct timespec){.tv_nsec = ns});
}

/* Waiting on a futex reads it, or fails cleanly, and is a call that every allocator makes. */
bool os_can_read(uintptr_t page) {
    enum { UNLIKELY_WORD = 0x6b1d5a37 };
    long result =
        OS_CALL(SYS_futex, page, FUTEX_WAIT_PRIVATE, UNLIKELY_WORD, &(struct timespec){0});
    return result == -EAGAIN || result == -ETIMEDOUT;
}

bool os_heeds_advice(void) {
    enum { NO_SUCH_ADVICE = -1 };
    return OS_CALL(SYS_madvise, page_of((uintptr_t)&confined), PAGE_BYTES, NO_SUCH_ADVICE) < 0;
}

uint64_t os_random_shift(void) {
    /* The library's own load address lends the randomness. */
    return ((uintptr_t)&confined / PAGE_BYTES & 0xffff) << 24;
}

void os_expect_locked_mappings(void) {
    new_mappings_are_locked = true;
}

/* The kernel refuses to drop a locked page. */
void os_detect_locked_mappings(void) {
    long page = OS_CALL(SYS_mmap, 0, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page < 0 || OS_CALL(SYS_madvise, page, PAGE_BYTES, MADV_DONTNEED) < 0)
        os_expect_locked_mappings();
    if (page >= 0) os_unmap((void *)page, PAGE_BYTES);
}

long os_map_unlocked(uintptr_t place, size_t size, int access, int flags, int descriptor,
                     uint64_t offset) {
    if (!LOAD_RELAXED(new_mappings_are_locked))
        return OS_CALL(SYS_mmap, place, size, access, flags, descriptor, offset);
    long first = OS_CALL(SYS_mmap, place, PAGE_BYTES, access, flags, descriptor, offset);
    if (first < 0) return first;
    OS_CALL(SYS_munlock, first, PAGE_BYTES);
    long start = OS_CALL(SYS_mremap, first, PAGE_BYTES, size, MREMAP_MAYMOVE);
    if (start < 0) os_unmap((void *)first, PAGE_BYTES);
    return start;
}

void *os_map(size_t size) {
    /* If that place is still taken from the last time round, the kernel picks another. */
    static _Atomic uint64_t used;
    uint64_t offset = atomic_fetch_add(&used, page_of(size) + PAGE_BYTES);
    uintptr_t place = OWN_AREA_START + REGIONS_AREA_SIZE +
                      (os_random_shift() + offset) % (OWN_AREA_SIZE - REGIONS_AREA_SIZE);
    long start = os_map_unlocked(place, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start < 0 ? NULL : (void *)start;
}

void os_unmap(void *start, size_t size) {
    OS_CALL(SYS_munmap, start, size);
}

long os_map_file(const char *path, struct mapped_file *file) {
    *file = (struct mapped_file){.bytes = ""};
    long descriptor = OS_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return descriptor;
    struct stat status = {0};
    long result = OS_CALL(SYS_fstat, descriptor, &status);
    if (result == 0 && !S_ISREG(status.st_mode))
        result = S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;
    if (result == 0 && status.st_size > 0) {
        result =
            os_map_unlocked(0, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, (int)descriptor, 0);
        if (result > 0) *file = (struct mapped_file){(const char *)result, (size_t)status.st_size};
    }
    OS_CALL(SYS_close, descriptor);
    return result < 0 ? result : 0;
}

void os_unmap_file(struct mapped_file file) {
    if (file.size) os_unmap((void *)file.bytes, file.size);
}

/* strerror may allocate, and strerrordesc_np and sigabbrev_np are too new. Every glibc keeps these
 * tables. */
extern const char *const signal_names[SIGSYS + 1];
GLIBC_VERSION(signal_names, sys_sigabbrev, GLIBC_2_3_3);
extern const char *const error_texts[EHWPOISON + 1];
GLIBC_VERSION(error_texts, sys_errlist, GLIBC_2_12);

const char *os_error_text(long result) {
    const char *text = result <= 0 && result >= -EHWPOISON ? error_texts[-result] : NULL;
    return text ? text : "Unknown error";
}

const char *os_signal_name(int signal) {
    return signal > 0 && signal <= SIGSYS ? signal_names[signal] : NULL;
}
