/* Pruning while the program runs. Each round is a child of ours, so that signals are still passed
 * on at once and our memory does not grow. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "report/base/printable.h"
#include "report/launch/launch.h"
#include "report/query/prune.h"

static bool has_finished(struct keeper *keeper, int flags) {
    int status = 0;
    if (keeper->pid > 0 && waitpid(keeper->pid, &status, flags) == 0) return false;
    keeper->has_complained |= status != 0;
    keeper->pid = 0;
    return true;
}

static bool prune_once(const struct keeper *keeper, const struct out_folder *folder, pid_t spare) {
    struct failure failure;
    struct pruning pruning = {.folder = folder->path,
                              .keep_bytes = keeper->keep_bytes,
                              .run = keeper->run,
                              .spare_pid = spare};
    bool good = prune(&pruning, &failure);
    if (!good && !keeper->has_complained) complain("--keep: %s", failure.text);
    return good;
}

void keeper_tick(struct keeper *keeper, const struct out_folder *folder, pid_t program) {
    if (keeper->keep_bytes < 0 || !has_finished(keeper, WNOHANG) || time(NULL) == keeper->last)
        return;
    keeper->last = time(NULL);
    keeper->pid = fork();
    if (keeper->pid == 0) _exit(!prune_once(keeper, folder, program));
}

void keeper_wait(struct keeper *keeper) {
    has_finished(keeper, 0);
}

void keeper_finish(const struct keeper *keeper, const struct out_folder *folder) {
    if (keeper->keep_bytes >= 0) prune_once(keeper, folder, 0);
}
