#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/base/printable.h"
#include "report/launch/launch.h"
#include "report/query/roster.h"
#include "tagger/rules/settings.h"

static bool make_fresh(struct out_folder *folder) {
    folder->path = default_settings.out;
    for (unsigned number = 2; mkdir(folder->path, 0777) != 0; number++) {
        if (errno != EEXIST) return false;
        folder->path = name_printf("%s.%u", default_settings.out, number);
    }
    folder->made = true;
    return true;
}

static bool make_chosen(struct out_folder *folder) {
    const char *path = folder->path;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(name_printf("%.*s", (int)(slash - path), path), 0777);
    folder->made = mkdir(path, 0777) == 0;
    return (folder->made || errno == EEXIST) && access(name_printf("%s/.", path), W_OK) == 0;
}

bool out_folder_make(struct out_folder *folder, const char *chosen, struct failure *failure) {
    *folder = (struct out_folder){.path = chosen};
    if (chosen ? make_chosen(folder) : make_fresh(folder)) return true;
    return fail(failure, "--out (HEAPTAG_OUT) takes a folder that can be written; %s: %s",
                folder->path, strerror(errno));
}

void out_folder_abandon(const struct out_folder *folder) {
    if (folder->made) rmdir(folder->path);
}

/* A forked child may still hold the lock on the ledger of the process that we saw end. */
static void fold_if_dead(const char *path, bool seen_to_end) {
    struct failure failure;
    struct ledger_file ledger;
    const char *ledger_path = ledger_path_beside(path);
    if (!ledger_path || !ledger_file_open(&ledger, ledger_path, false, &failure)) return;
    if ((seen_to_end || !ledger.running) && !ledger_file_fold(&ledger, &failure))
        complain("%s; the profile stays in %s", failure.text, ledger.path);
    ledger_file_close(&ledger);
}

size_t out_folder_finish(const struct out_folder *folder, const char *run,
                         const struct ending *ending) {
    struct failure failure;
    struct roster roster = {0};
    roster_add(&roster, &(struct selection){.target = folder->path, .run = run}, &failure);
    size_t count = roster.has_folder ? roster.images.count : 0;
    const char *last_image = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct selection *image = &roster.images.rows[i].selection;
        bool is_child = image->pid == ending->pid;
        if (is_child) last_image = trace_path_beside(image->target);
        fold_if_dead(image->target, is_child);
    }
    if (ending->signal && last_image && !trace_append_ending(last_image, ending->signal, &failure))
        complain("%s; it does not record %s", failure.text, signal_name(ending->signal));
    roster_free(&roster);
    return count;
}
