#include "report/attach/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/base/files.h"

static const char inner_prefix[] = "heaptag-attached-";
static const char library_name[] = "libheaptag.so";

/* The line has the real, effective, saved and file-system ids. */
static unsigned id_for_files(pid_t pid, const char *key) {
    const char *ids = process_status(pid, key);
    return (unsigned)strtoul(strrchr(ids, '\t') ?: ids, NULL, 10);
}

static const char *seen_by(pid_t pid, const char *path) {
    return name_printf("/proc/%d/root%s", pid, path);
}

static bool is_same_file(const char *left, const char *right) {
    struct stat one, other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* Whether the path means the same file to the process, and its user may use it so. */
static bool reaches(pid_t pid, const char *path, int mode) {
    uid_t user = id_for_files(pid, "Uid");
    gid_t group = id_for_files(pid, "Gid");
    if (!is_same_file(path, seen_by(pid, path))) return false;
    if (user == geteuid()) return access(seen_by(pid, path), mode) == 0;
    const char *root = seen_by(pid, "");
    pid_t child = fork();
    if (!child)
        _exit(chroot(root) || setgroups(0, NULL) || setgid(group) || setuid(user) ||
              access(path, mode));
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool all_reach(const struct pids *pids, const char *path, int mode) {
    bool reached = true;
    /* One that has ended meanwhile has no root. */
    array_each (pid, pids)
        reached = reached && (reaches(*pid, path, mode) ||
                              (pid != pids->rows && access(seen_by(*pid, ""), F_OK) != 0));
    return reached;
}

/* As root we may always write, so it goes to the one other user; or, like /tmp, to all. */
static void hand_over(int folder, const struct pids *pids) {
    pid_t other = 0;
    bool several = false;
    array_each (pid, pids) {
        uid_t user = id_for_files(*pid, "Uid");
        if (user == geteuid()) continue;
        several |= other && user != id_for_files(other, "Uid");
        other = *pid;
    }
    if (other &&
        (several || fchown(folder, id_for_files(other, "Uid"), id_for_files(other, "Gid")) != 0))
        fchmod(folder, 01733);
}

/* The process may have planted links, which would lead among our own files. */
static int open_without_links(pid_t pid, const char *path) {
    int folder = open(seen_by(pid, ""), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (folder >= 0 && *path++) {
        size_t length = strcspn(path, "/");
        int inner = openat(folder, name_printf("%.*s", (int)length, path),
                           O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close(folder);
        folder = inner;
        path += length;
    }
    return folder;
}

static int make_folder_in(pid_t pid, const char *parent, const char *name, bool for_code) {
    int outer = open_without_links(pid, parent), made = -1;
    struct statvfs mount;
    struct stat status;
    if (outer >= 0 && fstatvfs(outer, &mount) == 0 && !(for_code && mount.f_flag & ST_NOEXEC) &&
        mkdirat(outer, name, 0700) == 0)
        made = openat(outer, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (outer >= 0) close(outer);
    if (made < 0 || (fstat(made, &status) == 0 && status.st_uid == geteuid())) return made;
    close(made);
    return -1;
}

static bool copy_file(int from_folder, const char *from, int to_folder, const char *to,
                      mode_t mode) {
    int source = openat(from_folder, from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    bool good = source >= 0 && fstat(source, &status) == 0 && S_ISREG(status.st_mode);
    int copy = good ? openat(to_folder, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    ssize_t sent = copy >= 0 && fchmod(copy, mode) == 0 ? 1 : -1;
    while (sent > 0) sent = sendfile(copy, source, NULL, INT_MAX);
    if (source >= 0) close(source);
    return copy >= 0 && close(copy) == 0 && sent == 0;
}

static bool make_inner(struct inner_folder *folder, pid_t pid, bool for_code) {
    static const char *const parents[] = {"/tmp", "/var/tmp", "/dev/shm", "/run"};
    uint64_t bits = (uint64_t)getpid();
    getentropy(&bits, sizeof bits);
    const char *name = name_printf("%s%016lx", inner_prefix, bits);
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if ((folder->descriptor = make_folder_in(pid, parents[i], name, for_code)) < 0) continue;
        folder->theirs = name_printf("%s/%s", parents[i], name);
        folder->ours = seen_by(pid, folder->theirs);
        if (is_same_file(folder->theirs, folder->ours)) folder->ours = folder->theirs;
        return true;
    }
    return false;
}

static bool fail_to_reach(const char *path, struct failure *failure) {
    return fail(failure,
                "it can't reach %s, and has no /tmp, /var/tmp, /dev/shm or /run where that could "
                "go instead; mount a folder there",
                path);
}

/* Its folder stays ours, or a worker's user could change what a master runs as root. */
static bool stage_library(struct staging *staging, pid_t pid, struct failure *failure) {
    struct inner_folder *folder = &staging->for_library;
    if (!make_inner(folder, pid, true) || fchmod(folder->descriptor, 0755) != 0 ||
        !copy_file(AT_FDCWD, staging->library, folder->descriptor, library_name, 0755))
        return fail_to_reach(staging->library, failure);
    staging->library = name_printf("%s/%s", folder->theirs, library_name);
    return true;
}

static bool stage_out(struct staging *staging, const struct pids *pids, struct failure *failure) {
    struct inner_folder *folder = &staging->for_traces;
    if (!make_inner(folder, pids->rows[0], false)) return fail_to_reach(staging->out, failure);
    hand_over(folder->descriptor, pids);
    close(folder->descriptor);
    if (rmdir(staging->out) != 0 || symlink(folder->ours, staging->out) != 0)
        staging->traces = folder->ours;
    staging->out = folder->theirs;
    return true;
}

bool staging_make(struct staging *staging, const struct pids *pids, const char *library,
                  const struct out_folder *folder, struct failure *failure) {
    char out[PATH_MAX];
    *staging = (struct staging){.library = library, .traces = folder->path};
    int own = realpath(folder->path, out) ? open(out, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (own < 0) return fail(failure, "%s: %s", folder->path, strerror(errno));
    if (folder->made) hand_over(own, pids);
    close(own);
    staging->out = name_of(out);
    return (all_reach(pids, library, R_OK) || stage_library(staging, pids->rows[0], failure)) &&
           (all_reach(pids, out, W_OK | X_OK) || stage_out(staging, pids, failure));
}

void staging_close(struct staging *staging, bool attached) {
    if (staging->for_traces.ours && !attached) rmdir(staging->for_traces.ours);
    if (!staging->for_library.ours) return;
    unlinkat(staging->for_library.descriptor, library_name, 0);
    close(staging->for_library.descriptor);
    rmdir(staging->for_library.ours);
}

bool staging_is_inner(const char *traces) {
    return starts_with(lbasename(traces), inner_prefix);
}

bool staging_bring_out(const char *traces, const char *folder, struct failure *failure) {
    int from = open(traces, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = from < 0 ? NULL : fdopendir(from);
    if (!listing) return fail(failure, "%s: %s", traces, strerror(errno));
    struct stat status;
    if (lstat(folder, &status) == 0 && S_ISLNK(status.st_mode) && is_same_file(folder, traces))
        unlink(folder);
    mkdir(folder, 0777);
    int to = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool good = to >= 0;
    for (const struct dirent *entry; good && (entry = readdir(listing));)
        if (ends_with(entry->d_name, ".jsonl"))
            good = copy_file(from, entry->d_name, to, entry->d_name, 0600) &&
                   unlinkat(from, entry->d_name, 0) == 0;
    if (!good) fail(failure, "%s: %s; the traces stay in %s", folder, strerror(errno), traces);
    closedir(listing);
    if (to >= 0) close(to);
    rmdir(traces);
    return good;
}
