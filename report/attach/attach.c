#include "report/attach/attach.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/attach/errand.h"
#include "report/base/files.h"

static bool has(const struct pids *pids, pid_t pid) {
    array_each (known, pids)
        if (*known == pid) return true;
    return false;
}

static struct stat executable_of(pid_t pid) {
    struct stat status = {0};
    stat(name_printf("/proc/%d/exe", pid), &status);
    return status;
}

void list_tree(struct pids *pids, pid_t pid) {
    if (!has(pids, pid)) *array_add(pids) = pid;
    struct stat own = executable_of(pid);
    struct pids children = process_children(pid);
    array_each (child, &children) {
        struct stat status = executable_of(*child);
        if (own.st_ino && status.st_ino == own.st_ino && status.st_dev == own.st_dev)
            list_tree(pids, *child);
    }
    free(children.rows);
}

/* Until a process has had its turn, it may fork one that needs a turn too. So the tree is listed
 * again for each generation of a master, its workers and theirs; not for ever, as a server keeps
 * forking. */
static bool has_more(struct pids *pids, size_t done, size_t *listings) {
    enum { GENERATIONS = 3 };
    if (done == pids->count && ++*listings <= GENERATIONS) list_tree(pids, pids->rows[0]);
    return done < pids->count;
}

/* As a preloaded library would have it: the name that the program was started by. A server that
 * shows its state in its command line may have written over that, and then the kernel's short copy
 * serves. */
static const char *program_of(pid_t pid) {
    char path[PATH_MAX] = "";
    FILE *file = fopen(name_printf("/proc/%d/auxv", pid), "re");
    for (Elf64_auxv_t row; file && fread(&row, sizeof row, 1, file) == 1;)
        for (size_t i = 0; row.a_type == AT_EXECFN && i + 1 < sizeof path &&
                           process_read(pid, row.a_un.a_val + i, path + i, 1) && path[i];)
            i++;
    if (file) fclose(file);
    return *lbasename(path) ? name_of(lbasename(path)) : process_status(pid, "Name");
}

static const char *describe(enum errand_outcome outcome) {
    if (outcome == OUTCOME_PRELOADED)
        return "it was started under heaptag, which stays until it ends; `heaptag report PID` "
               "reads it";
    if (outcome == OUTCOME_ATTACHED)
        return "it is already attached; `heaptag detach PID` ends that";
    if (outcome == OUTCOME_NOT_ATTACHED) return "it is not attached";
    if (outcome == OUTCOME_HALF_LOADED)
        return "it was forked just as its parent loaded heaptag, and can't be attached; its "
               "successor can";
    if (outcome == OUTCOME_SANITIZED)
        return "it is built with a sanitizer; profile a build without one";
    return "heaptag did not start in it: --only doesn't match it, or it is short of memory";
}

static bool run(struct target *target, enum errand errand, enum errand_outcome *outcome,
                struct attachment *attachment, struct failure *failure) {
    return errand_run(target, &(struct errand_plan){.errand = errand}, outcome,
                      &attachment->pause_us, failure);
}

static bool let_go(struct target *target, enum errand_outcome *outcome,
                   struct attachment *attachment, struct failure *failure) {
    return run(target, ERRAND_DETACH, outcome, attachment, failure) &&
           (*outcome != OUTCOME_DONE ||
            (threads_see_out(target, failure) &&
             run(target, ERRAND_RELEASE, outcome, attachment, failure)));
}

/* Attaching */

struct request {
    struct errand_plan plan;
    const char *const *settings;
    const char *out;
};

static bool send_settings(struct target *target, struct request *request,
                          enum errand_outcome *outcome, struct attachment *attachment,
                          struct failure *failure) {
    char *text = NULL;
    FILE *stream = open_memstream(&text, &request->plan.settings_size);
    fprintf(stream, "HEAPTAG_OUT=%s%cHEAPTAG_PROGRAM=%s%c", request->out, 0,
            program_of(target->pid), 0);
    for (const char *const *setting = request->settings; *setting; setting++)
        fprintf(stream, "%s%c", *setting, 0);
    fclose(stream);
    request->plan.settings = text;
    bool good = errand_run(target, &request->plan, outcome, &attachment->pause_us, failure);
    free(text);
    return good;
}

static const struct process_mapping *ledger_of(const struct target *target) {
    array_each (mapping, &target->mappings)
        if (mapping->writable && ends_with(mapping->path, ".live")) return mapping;
    return NULL;
}

static bool attach_one(pid_t pid, struct request *request, bool is_worker,
                       struct attachment *attachment, struct failure *failure) {
    struct target target;
    enum errand_outcome outcome, undone;
    bool good = target_open(&target, pid, failure) &&
                send_settings(&target, request, &outcome, attachment, failure);
    if (good && outcome == OUTCOME_UNRELEASED)
        good = let_go(&target, &undone, attachment, failure) &&
               send_settings(&target, request, &outcome, attachment, failure);
    bool has_no_files = good && outcome == OUTCOME_DONE && !ledger_of(&target);
    if (has_no_files || (good && outcome == OUTCOME_NOT_STARTED))
        let_go(&target, &undone, attachment, failure);
    target_close(&target);
    if (has_no_files)
        return fail(failure,
                    "it could not make its files in %s: the disk may be full, or a limit or a "
                    "security module may forbid it; choose another --out",
                    request->out);
    /* A worker that was forked just now has it from its parent. */
    if (good && outcome != OUTCOME_DONE && !(is_worker && outcome == OUTCOME_ATTACHED))
        return failed(failure, describe(outcome));
    attachment->processes += good;
    return good;
}

/* One that is ending has let go of its executable. The kernel also denies access to one that goes
 * while it is being asked about. */
static bool is_alive(pid_t pid) {
    return executable_of(pid).st_ino ||
           (errno == EACCES && !strchr("ZX", *process_status(pid, "State")));
}

static void note_refusal(struct attachment *attachment, pid_t pid, const struct failure *failure) {
    if (is_alive(pid))
        *array_add(&attachment->refusals) = name_printf("worker %d: %s", pid, failure->text);
}

static bool read_entry(const char *library, uint64_t *entry, struct failure *failure) {
    struct mapping file;
    if (!mapping_of_file(&file, library, failure)) return false;
    *entry = file.size >= sizeof(Elf64_Ehdr) ? ((const Elf64_Ehdr *)file.bytes)->e_entry : 0;
    mapping_close(&file);
    return *entry || fail(failure, "%s is of a heaptag that can't attach", library);
}

bool attach_tree(struct attachment *attachment, pid_t pid, const char *const *settings,
                 const struct out_folder *folder, struct failure *failure) {
    struct request request = {.plan.errand = ERRAND_ATTACH, .settings = settings};
    struct staging staging = {0};
    struct target target;
    struct pids pids = {0};
    const char *library;
    /* What rules the process out is said before anything is made among its files. */
    bool good = target_open(&target, pid, failure);
    target_close(&target);
    list_tree(&pids, pid);
    good = good && library_find(&library, failure) &&
           read_entry(library, &request.plan.entry, failure) &&
           staging_make(&staging, &pids, library, folder, failure);
    request.plan.library = staging.library;
    request.out = staging.out;
    good = good && attach_one(pid, &request, false, attachment, failure);
    for (size_t done = 1, listings = 0; good && has_more(&pids, done, &listings); done++) {
        struct failure refusal;
        if (!attach_one(pids.rows[done], &request, true, attachment, &refusal))
            note_refusal(attachment, pids.rows[done], &refusal);
    }
    attachment->traces = staging.traces;
    attachment->inner = staging.for_traces.ours;
    staging_close(&staging, good);
    free(pids.rows);
    return good;
}

/* Detaching */

/* The path may mean another file here, and then it is taken from the process's root. */
static void note_folder(struct attachment *attachment, const struct target *target) {
    const struct process_mapping *ledger = ledger_of(target);
    for (int inside = 0; ledger && !attachment->traces && inside < 2; inside++) {
        const char *path =
            inside ? name_printf("/proc/%d/root%s", target->pid, ledger->path) : ledger->path;
        struct stat status;
        if (lstat(path, &status) != 0 || status.st_ino != ledger->inode) continue;
        attachment->traces = name_printf("%.*s", (int)(lbasename(path) - 1 - path), path);
        if (staging_is_inner(attachment->traces)) attachment->inner = attachment->traces;
    }
}

/* One that is not attached is no failure. */
static bool detach_one(pid_t pid, struct attachment *attachment, struct failure *failure) {
    struct process_mappings mappings = process_mappings(pid);
    bool lacks_library = mappings.count && !library_mapping(&mappings);
    free(mappings.rows);
    if (lacks_library) return true;
    struct target target;
    enum errand_outcome outcome = OUTCOME_NOT_ATTACHED;
    bool good = target_open(&target, pid, failure);
    if (good) note_folder(attachment, &target);
    good = good && let_go(&target, &outcome, attachment, failure);
    target_close(&target);
    attachment->processes += good && outcome == OUTCOME_DONE;
    return good && (outcome != OUTCOME_PRELOADED || failed(failure, describe(outcome)));
}

bool detach_tree(struct attachment *attachment, pid_t pid, const struct pids *others,
                 struct failure *failure) {
    struct pids pids = {0};
    list_tree(&pids, pid);
    array_each (other, others)
        if (is_alive(*other)) list_tree(&pids, *other);
    bool good = (others->count && !is_alive(pid)) || detach_one(pid, attachment, failure);
    for (size_t done = 1, listings = 0; has_more(&pids, done, &listings); done++) {
        struct failure refusal;
        if (!detach_one(pids.rows[done], attachment, &refusal))
            note_refusal(attachment, pids.rows[done], &refusal);
    }
    free(pids.rows);
    return good && (attachment->processes || others->count ||
                    failed(failure, describe(OUTCOME_NOT_ATTACHED)));
}
