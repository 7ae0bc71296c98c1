#include "report/model/ledger_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/base/array.h"
#include "report/base/format.h"
#include "tagger/memory/survey.h"

static const char *stem_of(const char *path) {
    static const char *const suffixes[] = {".jsonl", ".jsonl.gz", ".live"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_with(path, suffixes[i]))
            return name_printf("%.*s", (int)(strlen(path) - strlen(suffixes[i])), path);
    return NULL;
}

static bool exists(const char *stem, const char *suffix) {
    return access(name_printf("%s%s", stem, suffix), F_OK) == 0;
}

/* Once a trace is compressed, its name is free for a later process with the same pid. */
const char *ledger_path_beside(const char *path) {
    const char *stem = stem_of(path);
    if (!stem || (ends_with(path, ".gz") && exists(stem, ".jsonl"))) return NULL;
    return name_printf("%s.live", stem);
}

const char *trace_path_beside(const char *path) {
    const char *stem = stem_of(path);
    if (!stem) return NULL;
    if (!ends_with(path, ".live")) return name_of(path);
    bool compressed = !exists(stem, ".jsonl") && exists(stem, ".jsonl.gz");
    return name_printf("%s.jsonl%s", stem, compressed ? ".gz" : "");
}

bool ledger_file_open(struct ledger_file *ledger, const char *path, bool writable,
                      struct failure *failure) {
    *ledger = (struct ledger_file){.path = path};
    int descriptor = open_regular(path, writable ? O_RDWR | O_NOFOLLOW : O_RDONLY, failure);
    if (descriptor < 0) return false;
    ledger->running = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);

    ledger->view = xcalloc(1, sizeof *ledger->view);
    struct stat status = {0};
    const char *refusal;
    if (fstat(descriptor, &status) != 0 ||
        !mapping_open(&ledger->mapping, descriptor, PROT_READ | (writable ? PROT_WRITE : 0)))
        refusal = strerror(errno);
    else if (!ledger->mapping.size)
        refusal = "the file is empty";
    else
        refusal = ledger_view_open(ledger->view, ledger->mapping.bytes, ledger->mapping.size);
    ledger->owner = status.st_uid;
    ledger->inode = status.st_ino;
    close(descriptor);
    if (!refusal) return true;
    ledger_file_close(ledger);
    return fail(failure, "%s: %s", path, refusal);
}

void ledger_file_close(struct ledger_file *ledger) {
    mapping_close(&ledger->mapping);
    free(ledger->view);
    ledger->view = NULL;
}

/* The last number on a line of /proc/PID/status, or 0. */
static long long status_number(pid_t pid, const char *key) {
    FILE *status = fopen(name_printf("/proc/%d/status", pid), "re");
    if (!status) return 0;
    long long number = 0;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, status) > 0)
        if (starts_with(line, key) && strchr(line, '\t'))
            number = strtoll(strrchr(line, '\t'), NULL, 10);
    free(line);
    fclose(status);
    return number;
}

static int open_of_process(pid_t pid, const char *name) {
    return open(name_printf("/proc/%d/%s", pid, name), O_RDONLY | O_CLOEXEC);
}

static struct residence residence_of(pid_t pid, const struct ledger_view *view) {
    struct survey_files files = {open_of_process(pid, "statm"), open_of_process(pid, "maps"),
                                 open_of_process(pid, "pagemap"), open_of_process(pid, "status"),
                                 .inside = false};
    static struct region scratch;
    struct resident found =
        files.pagemap < 0 ? (struct resident){0} : survey(files, view, &scratch);
    int64_t rss_bytes = found.rss_bytes ? found.rss_bytes : survey_totals(files.statm).rss_bytes;
    int rollup = open_of_process(pid, "smaps_rollup");
    struct sharing sharing = survey_sharing(rollup);
    const int opened[] = {files.statm, files.maps, files.pagemap, files.status, rollup};
    for (size_t i = 0; i < COUNT_OF(opened); i++)
        if (opened[i] >= 0) close(opened[i]);
    return (struct residence){(uint64_t)rss_bytes, (uint64_t)found.own_bytes, found, pid, sharing};
}

/* The kernel gives a mapped file's path from our root where it can, as after chroot, and otherwise
 * from the root of the process's container. */
static const char *path_from_here(pid_t pid, const char *path) {
    const char *inside = name_printf("/proc/%d/root%s", pid, path);
    struct stat theirs;
    struct stat ours;
    if (stat(inside, &theirs) != 0) return name_of(path);
    bool same =
        stat(path, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    return same ? name_of(path) : inside;
}

static bool open_own_ledger(struct ledger_file *ledger, pid_t pid, pid_t tid, const char *path,
                            bool writable, struct failure *failure) {
    if (!ledger_file_open(ledger, path_from_here(tid, path), writable, failure)) return false;
    long long own_pid = status_number(pid, "NStgid:");
    if ((long long)ledger->view->header->pid == (own_pid ? own_pid : pid)) {
        ledger->residence = residence_of(tid, ledger->view);
        return true;
    }
    ledger_file_close(ledger);
    return fail(failure, "process %d has no ledger yet: it has not allocated since it was forked",
                pid);
}

bool ledger_file_of_process(struct ledger_file *ledger, pid_t pid, bool writable,
                            struct failure *failure) {
    pid_t tid = living_thread_of(pid);
    FILE *maps = fopen(name_printf("/proc/%d/maps", tid), "re");
    if (!maps && errno == ENOENT)
        return fail(failure, "no process %d is running; name its trace or folder instead", pid);
    if (!maps) return fail(failure, "process %d: %s", pid, strerror(errno));

    fail(failure, "process %d is not running under heaptag, or could not make its ledger", pid);
    bool found = false;
    char *line = NULL;
    size_t capacity = 0;
    while (!found && getline(&line, &capacity, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path && ends_with(path, ".live"))
            found = open_own_ledger(ledger, pid, tid, path, writable, failure);
        else if (path && ends_with(path, ".live (deleted)"))
            fail(failure, "the ledger of process %d is gone: %s", pid, path);
    }
    free(line);
    fclose(maps);
    return found;
}

/* In a container, the ledger's pid may be another process's here. */
static bool survey_if_owner(struct ledger_file *ledger, pid_t pid) {
    struct ledger_file found;
    if (!ledger_file_of_process(&found, pid, false, &(struct failure){0})) return false;
    const struct ledger_header *ours = ledger->view->header, *theirs = found.view->header;
    bool same =
        theirs->pid == ours->pid && theirs->identity.start_unix_us == ours->identity.start_unix_us;
    if (same) ledger->residence = found.residence;
    ledger_file_close(&found);
    return same;
}

/* /proc/locks gives the pid of a lock's holder as it is seen from here. Its device numbers are not
 * those of stat on every file system, so only inodes are compared. */
void ledger_file_survey(struct ledger_file *ledger) {
    if (survey_if_owner(ledger, (pid_t)ledger->view->header->pid)) return;
    FILE *locks = fopen("/proc/locks", "re");
    if (!locks) return;
    const char *inode = name_printf("%llu", (unsigned long long)ledger->inode);
    for (char line[256], pid[16], locked[32]; fgets(line, sizeof line, locks);)
        if (sscanf(line, "%*s FLOCK %*s WRITE %15s %*[^:]:%*[^:]:%31s", pid, locked) == 2 &&
            strcmp(locked, inode) == 0 && survey_if_owner(ledger, parse_pid(pid)))
            break;
    fclose(locks);
}
