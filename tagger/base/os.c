#include "tagger/base/os.h"

#include "tagger/base/atomic.h"
#include "tagger/cpu/x86_64.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static _Atomic enum confinement confined;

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

void *os_map(size_t size) {
    long start = OS_CALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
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
        result = OS_CALL(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (result > 0) *file = (struct mapped_file){(const char *)result, (size_t)status.st_size};
    }
    OS_CALL(SYS_close, descriptor);
    return result < 0 ? result : 0;
}

void os_unmap_file(struct mapped_file file) {
    if (file.size) os_unmap((void *)file.bytes, file.size);
}

const char *os_error_text(long result) {
    const char *text = strerrordesc_np((int)-result);
    return text ? text : "Unknown error";
}
