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
#include "tagger/memory/survey.h"

static const char *with_suffix(const char *path, const char *suffix) {
    if (!ends_with(path, ".jsonl") && !ends_with(path, ".live")) return NULL;
    return name_printf("%.*s%s", (int)(strrchr(path, '.') - path), path, suffix);
}

const char *ledger_path_beside(const char *path) {
    return with_suffix(path, ".live");
}

const char *trace_path_beside(const char *path) {
    return with_suffix(path, ".jsonl");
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
                                 open_of_process(pid, "pagemap"), open_of_process(pid, "status")};
    static struct region scratch;
    struct resident found =
        files.pagemap < 0 ? (struct resident){0} : survey(files, view, &scratch);
    int64_t rss_bytes = found.rss_bytes ? found.rss_bytes : survey_totals(files.statm).rss_bytes;
    const int opened[] = {files.statm, files.maps, files.pagemap, files.status};
    for (size_t i = 0; i < COUNT_OF(opened); i++)
        if (opened[i] >= 0) close(opened[i]);
    return (struct residence){(uint64_t)rss_bytes, (uint64_t)found.own_bytes, found};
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

static bool open_own_ledger(struct ledger_file *ledger, pid_t pid, const char *path, bool writable,
                            struct failure *failure) {
    if (!ledger_file_open(ledger, path_from_here(pid, path), writable, failure)) return false;
    long long own_pid = status_number(pid, "NStgid:");
    if ((long long)ledger->view->header->pid == (own_pid ? own_pid : pid)) {
        ledger->residence = residence_of(pid, ledger->view);
        return true;
    }
    ledger_file_close(ledger);
    return fail(failure, "process %d has no ledger yet: it has not allocated since it was forked",
                pid);
}

bool ledger_file_of_process(struct ledger_file *ledger, pid_t pid, bool writable,
                            struct failure *failure) {
    FILE *maps = fopen(name_printf("/proc/%d/maps", pid), "re");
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
            found = open_own_ledger(ledger, pid, path, writable, failure);
        else if (path && ends_with(path, ".live (deleted)"))
            fail(failure, "the ledger of process %d is gone: %s", pid, path);
    }
    free(line);
    fclose(maps);
    return found;
}

void ledger_file_survey(struct ledger_file *ledger) {
    const struct ledger_header *header = ledger->view->header;
    struct ledger_file found;
    struct failure ignored;
    if (!ledger_file_of_process(&found, (pid_t)header->pid, false, &ignored)) return;
    /* In a container, the same number may be another process. */
    if (found.view->header->identity.start_unix_us == header->identity.start_unix_us)
        ledger->residence = found.residence;
    ledger_file_close(&found);
}
