#include "preload/wrap/loads/load_notes.h"

#include "preload/loader/dynamic.h"
#include "preload/state/cold.h"
#include "preload/time/timed_thread.h"
#include "tagger/base/os.h"
#include "tagger/trace/loads.h"

#include <fcntl.h>
#include <limits.h>

static entry_id label(const char *name) {
    entry_id entry = scopes_entry(ENTRY_LABEL, name, CLASS_NONE);
    return entry && entries_publish(&timed_process.entries, &profiler.heap.ledger, entry) ? entry
                                                                                          : 0;
}

/* The kernel's name for the file, which owes nothing to how the caller spelled it. */
static bool resolve(const char *path, char canonical[PATH_MAX]) {
    long descriptor = OS_CALL(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (descriptor < 0) return false;
    char link[64];
    struct text text = TEXT_IN(link);
    text_add(&text, "/proc/thread-self/fd/");
    text_number(&text, descriptor);
    long length = OS_CALL(SYS_readlinkat, AT_FDCWD, link, canonical, PATH_MAX - 1);
    OS_CALL(SYS_close, descriptor);
    if (length > 0) canonical[length] = '\0';
    return length > 0;
}

struct naming {
    const char *path;
    entry_id name;
};

/* The root is resolved each time, as a deployment may move the link that it is. */
static void name_below_root(void *argument) {
    struct naming *naming = argument;
    char root[PATH_MAX];
    char path[PATH_MAX];
    if (!resolve(profiler.settings.module_root, root)) {
        profiler_limit(LIMIT_MODULE_ROOT_UNREAD, "HEAPTAG_MODULE_ROOT",
                       "it could not be reached, so modules go by their base names");
    } else if (resolve(naming->path, path)) {
        const char *name = loads_name_below(root, path);
        if (name) naming->name = label(name);
    }
}

struct outcome load_describe(const struct link_map *module) {
    struct naming naming = {.path = module->l_name};
    if (profiler.settings.module_root && *naming.path) cold_run_own(name_below_root, &naming);
    struct outcome outcome = {.module = naming.name};
    if (!outcome.module)
        outcome.module = label(*naming.path ? base_name(naming.path) : profiler.identity.program);
    struct segments segments = dynamic_segments(module);
    for (size_t i = 0; i < segments.count; i++)
        if (segments.rows[i].p_type == PT_LOAD) outcome.bytes += segments.rows[i].p_memsz;
    return outcome;
}

struct outcome load_describe_failure(const char *file) {
    const char *name = file ? base_name(file) : "";
    return (struct outcome){.failed = true, .module = label(*name ? name : "(unnamed)")};
}

/* A pool's threads wait for work long before the program is ready to give any. */
static bool waits_for_thread(const char *call) {
    return !strstr(call, "poll") && !strstr(call, "select") && !strstr(call, "accept");
}

/* Whether the process has begun a request, ended a frame or waited for work. */
static bool has_started_up(void) {
    static _Atomic bool started;
    if (LOAD_RELAXED(started)) return true;
    const struct ledger_view *view = &profiler.heap.ledger.view;
    bool seen = LOAD_RELAXED(timed_process.accounts.requests_begun) ||
                (view_count(view, SECTION_TIMING) && LOAD_RELAXED(view->timing->next_seq));
    for (uint32_t id = view_count(view, SECTION_ENTRIES); !seen && id-- > 0;)
        seen = view_entry(view, id)->class == CLASS_WAIT &&
               !waits_for_thread(view_entry(view, id)->name);
    if (seen) STORE_RELAXED(started, true);
    return seen;
}

static void open_totals(void *argument) {
    struct ledger *ledger = argument;
    if (!view_count(&ledger->view, SECTION_LOADS) &&
        ledger_next(ledger, SECTION_LOADS, LOAD_RECORDS) == 0)
        ledger_commit(ledger, SECTION_LOADS, LOAD_RECORDS);
}

void load_add_totals(enum load_outcome outcome, const uint64_t figures[LOAD_FIGURES]) {
    struct ledger *ledger = &profiler.heap.ledger;
    if (!view_count(&ledger->view, SECTION_LOADS)) cold_run_own(open_totals, ledger);
    if (!view_count(&ledger->view, SECTION_LOADS)) return;
    struct load_record *record =
        &ledger->view.loads[(has_started_up() ? LOAD_OUTCOMES : 0) + outcome];
    for (unsigned i = 0; i < LOAD_FIGURES; i++) atomic_fetch_add(&record->figures[i], figures[i]);
}
