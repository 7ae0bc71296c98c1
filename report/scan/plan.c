#include "report/scan/plan.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "report/base/format.h"
#include "report/model/ledger_file.h"
#include "tagger/memory/areas.h"
#include "tagger/scan/room.h"

enum {
    SAVED_BYTES_USUAL = 24 << 20,
    SAVED_BYTES_PER_US = 1000,
    COPIED_BYTES_PER_US = 50000,
    WRITTEN_FRACTION = 4, /* of its memory, that a process is expected to write during a scan */
    CLOSE_RANGE = 436,
};

struct tally_of_areas {
    struct area area;
    uint64_t used, anonymous; /* of that area */
    uint64_t shared_bytes, uninherited_bytes;
    bool special;
};

/* The kernel's flags: dc and wf keep pages from a child; ht is for huge pages, which may run out
 * when copied; um, uw and ui are userfaultfd's, whose reader would be told of a fork. */
static void end_area(struct plan *plan, struct tally_of_areas *tally, const char *flags) {
    if (strstr(flags, " sh ")) {
        if (strstr(flags, " wr ") && !area_is_own(&tally->area)) tally->shared_bytes += tally->used;
        return;
    }
    plan->private_bytes += tally->anonymous;
    tally->special |= strstr(flags, " ht ") || strstr(flags, " um ") || strstr(flags, " uw ") ||
                      strstr(flags, " ui ");
    if (!strstr(flags, " dc ") && !strstr(flags, " wf ")) return;
    tally->uninherited_bytes += tally->anonymous;
    *array_add(&plan->uninherited) = (struct extent_record){tally->area.start, tally->area.end};
}

static struct tally_of_areas read_areas(struct plan *plan, pid_t pid) {
    struct tally_of_areas tally = {0};
    FILE *file = fopen(name_printf("/proc/%d/smaps", pid), "re");
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        const char *at = line;
        uint64_t bytes = strtoull(line + strcspn(line, " "), NULL, 10) << 10;
        if (*line < 'A' || *line > 'Z') {
            tally.area.start = proc_take_number(&at, 16);
            tally.area.end = proc_take_number(&at, 16);
            tally.used = tally.anonymous = 0;
        }
        if (starts_with(line, "Rss:") || starts_with(line, "Swap:")) tally.used += bytes;
        if (starts_with(line, "Anonymous:") || starts_with(line, "Swap:")) tally.anonymous += bytes;
        if (starts_with(line, "VmFlags:")) end_area(plan, &tally, line);
    }
    free(line);
    if (file) fclose(file);
    return tally;
}

/* The copy is an orphan, which goes to the nearest subreaper or else to the first process. That is
 * their job, but a profiled one is part of the program. */
static bool program_would_adopt(pid_t tid) {
    for (pid_t pid = (pid_t)process_status_number(tid, "Tgid"); pid;
         pid = (pid_t)process_status_number(pid, "PPid")) {
        struct ledger_file ledger;
        if (!ledger_file_of_process(&ledger, pid, false, &(struct failure){0})) continue;
        struct scan_anchor anchor;
        bool known = process_read(ledger.residence.pid, ledger.view->header->scan_anchor, &anchor,
                                  sizeof anchor);
        ledger_file_close(&ledger);
        if (pid == 1 || !known || anchor.adopts_orphans) return true;
    }
    return false;
}

static bool shares_pids(pid_t pid) {
    struct stat ours, theirs;
    return stat("/proc/self/ns/pid", &ours) == 0 &&
           stat(name_printf("/proc/%d/ns/pid_for_children", pid), &theirs) == 0 &&
           ours.st_ino == theirs.st_ino;
}

static bool commits_strictly(void) {
    FILE *file = fopen("/proc/sys/vm/overcommit_memory", "re");
    bool strict = file && fgetc(file) == '2';
    if (file) fclose(file);
    return strict;
}

static bool has_filter(pid_t pid) {
    struct pids threads = process_threads(pid);
    bool found = false;
    array_each (tid, &threads) found = found || process_status_number(*tid, "Seccomp");
    free(threads.rows);
    return found;
}

static const char *obstacle_to_copy(pid_t pid, const struct tally_of_areas *tally) {
    if (has_filter(pid)) return "a seccomp filter may forbid it to fork";
    if (!shares_pids(pid)) return "it is in another PID namespace";
    if (program_would_adopt(pid)) return "the program adopts orphans, and would see the copy";
    if (commits_strictly())
        return "vm.overcommit_memory is 2, so a copy could make its malloc fail";
    if (tally->special) return "it uses userfaultfd or hugetlb pages";
    if (tally->uninherited_bytes > SAVED_BYTES_USUAL) return "it keeps its memory from forks";
    return syscall(CLOSE_RANGE, ~0U, ~0U, 0) == 0 ? NULL : "that takes Linux 5.9";
}

void plan_make(struct plan *plan, pid_t pid) {
    *plan = (struct plan){0};
    struct tally_of_areas tally = read_areas(plan, pid);
    plan->saves_shared = tally.shared_bytes <= SAVED_BYTES_USUAL;
    if (plan->private_bytes <= SAVED_BYTES_USUAL) return;
    plan->no_copy_because = obstacle_to_copy(pid, &tally);
    plan->by_copy = !plan->no_copy_because;
}

void plan_free(struct plan *plan) {
    free(plan->uninherited.rows);
}

static bool has_room(const char *folder, const char *where, uint64_t needed,
                     struct failure *failure) {
    uint64_t room = memory_room(folder);
    return needed <= room ||
           fail(failure, "memory is too short: a scan needs about %s%s, and %s is left",
                format_bytes((int64_t)needed, false), where, format_bytes((int64_t)room, false));
}

bool plan_is_safe(const struct plan *plan, pid_t pid, const struct ledger_view *view,
                  int64_t pause_us, struct failure *failure) {
    int64_t expected_us =
        (int64_t)plan->private_bytes / (plan->by_copy ? COPIED_BYTES_PER_US : SAVED_BYTES_PER_US);
    if (expected_us > pause_us)
        return fail(failure, "it would pause for about %s%s; --pause %lldms allows that",
                    format_duration(1000 * expected_us),
                    plan->no_copy_because ? name_printf(", as it can't make a copy of itself (%s)",
                                                        plan->no_copy_because)
                                          : "",
                    (long long)(expected_us / 800 + 1));
    uint64_t for_picture = plan->private_bytes / (plan->by_copy ? WRITTEN_FRACTION : 1);
    return has_room("/proc/self", "", scan_expected_bytes(view) + for_picture, failure) &&
           (!plan->by_copy ||
            has_room(name_printf("/proc/%d", pid), " in its control group", for_picture, failure));
}

void plan_prepare(const struct plan *plan, struct picture *picture) {
    if (!plan->by_copy && list_resize(&picture->saved, plan->private_bytes))
        memset(picture->saved.rows, 0, picture->saved.count);
    picture->saved.count = 0;
}

static bool is_inherited(const struct plan *plan, const struct picture_area *area) {
    array_each (extent, &plan->uninherited)
        if (extent->start < area->end && area->start < extent->end) return false;
    return !area->shared;
}

bool plan_save(const struct plan *plan, struct picture *picture) {
    list_each (area, &picture->areas) {
        if (area->source != AREA_FROZEN || (plan->by_copy && is_inherited(plan, area))) continue;
        if (area->shared && !plan->saves_shared)
            area->source = AREA_MOVING;
        else if (!picture_save(picture, area))
            return false;
    }
    return true;
}
