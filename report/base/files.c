#include "report/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int open_regular(const char *path, int flags, struct failure *failure) {
    /* Looked at before it is opened, since opening a device can itself do something. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fail(failure, "%s: not a regular file", path);
        errno = EINVAL;
        return -1;
    }
    int descriptor = open(path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0600);
    if (descriptor < 0) {
        int cause = errno;
        bool link = cause == ELOOP && (flags & O_NOFOLLOW);
        fail(failure, "%s: %s", path, link ? "a symbolic link, so not written" : strerror(cause));
        errno = cause;
    }
    return descriptor;
}

bool mapping_open(struct mapping *mapping, int descriptor, int protection) {
    *mapping = (struct mapping){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0) return false;
    if (status.st_size == 0) return true;
    void *bytes = mmap(NULL, (size_t)status.st_size, protection, MAP_SHARED, descriptor, 0);
    if (bytes == MAP_FAILED) return false;
    *mapping = (struct mapping){bytes, (size_t)status.st_size};
    return true;
}

bool mapping_of_file(struct mapping *mapping, const char *path, struct failure *failure) {
    int descriptor = open_regular(path, O_RDONLY, failure);
    if (descriptor < 0) return false;
    bool good = mapping_open(mapping, descriptor, PROT_READ) ||
                fail(failure, "%s: %s", path, strerror(errno));
    close(descriptor);
    return good;
}

void mapping_close(struct mapping *mapping) {
    if (mapping->bytes) munmap(mapping->bytes, mapping->size);
    *mapping = (struct mapping){0};
}

static bool has_left_its_memory(pid_t tid) {
    char path[32], target;
    snprintf(path, sizeof path, "/proc/%d/exe", tid);
    return readlink(path, &target, 1) < 0 && errno == ENOENT;
}

pid_t living_thread_of(pid_t pid) {
    if (!has_left_its_memory(pid)) return pid;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    if (!threads) return pid;
    pid_t living = 0;
    for (const struct dirent *entry; !living && (entry = readdir(threads));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid && !has_left_its_memory(tid)) living = tid;
    }
    closedir(threads);
    return living ?: pid;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
