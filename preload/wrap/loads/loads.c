#include "preload/wrap/loads/loads.h"

#include "preload/heap/deep.h"
#include "preload/hooks/callers.h"
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/state/gate.h"
#include "preload/wrap/loads/deep_calls.h"
#include "preload/wrap/loads/load_notes.h"
#include "tagger/base/text.h"
#include "tagger/time/arithmetic.h"

#include <dlfcn.h>

enum call { CALL_DLOPEN, CALL_DLSYM, CALL_MAP, CALLS };

/* What the loader reports of one load. */
struct reports {
    uint64_t adding_ns, added_ns, modules;
};

static _Thread_local struct {
    struct reports *awaited; /* by a timed dlopen, until any code of the program's could run */
    uint64_t adding_ns;
    uint64_t asked_ns, asked_name; /* of the last dlopen that was only counted */
    uint64_t spent_ns;             /* in all loads, so that one can leave out those inside it */
} here;

static entry_id entry_of(enum call call) {
    static const char names[CALLS][8] = {"dlopen", "dlsym", "map"};
    static _Atomic entry_id entries[CALLS];
    return scopes_entry_once(&entries[call], ENTRY_HOSTCALL, names[call], CLASS_MODULE);
}

/* Allocators and sanitizers call dlsym while they start, which is no time to start heaptag. */
static bool is_counted(void) {
    return profiler.state == PROFILER_ON && profiler.settings.hostcalls && !gate_is_shut() &&
           scopes_now();
}

static uint64_t hash_of_base_name(const char *path) {
    uint64_t hash = 0;
    for (const char *at = base_name(path); *at; at++) hash = hash * 131 + (unsigned char)*at;
    return hash;
}

static void *timed_dlopen(const char *file, int mode) {
    struct reports reports = {0};
    uint64_t spent_before = here.spent_ns;
    scope_token token = scopes_enter(entry_of(CALL_DLOPEN), (uintptr_t)&reports);
    uint64_t start_ns = scopes_now();
    here.awaited = &reports;
    /* In glibc a handle is the module's link_map. */
    struct link_map *module = NEXT(dlopen)(file, mode);
    here.awaited = NULL;
    uint64_t end_ns = scopes_now();
    if (!end_ns) return module;

    struct outcome outcome = module ? load_describe(module) : load_describe_failure(file);
    outcome.already_loaded = module && !reports.added_ns;
    scopes_leave(token, &outcome);
    uint64_t inner_ns = here.spent_ns - spent_before;
    uint64_t figures[LOAD_FIGURES] = {
        [LOAD_COUNT] = 1, [LOAD_TOTAL_NS] = elapsed(start_ns + inner_ns, end_ns)};
    here.spent_ns += figures[LOAD_TOTAL_NS];
    if (module && reports.added_ns) {
        figures[LOAD_FIND_NS] = elapsed(start_ns, reports.adding_ns);
        figures[LOAD_MAP_NS] = elapsed(reports.adding_ns, reports.added_ns);
        figures[LOAD_LINK_NS] = elapsed(reports.added_ns + inner_ns, end_ns);
        figures[LOAD_MODULES] = reports.modules;
    }
    load_add_totals(!module                  ? LOAD_FAILED
                    : outcome.already_loaded ? LOAD_ALREADY_LOADED
                                             : LOAD_LOADED,
                    figures);
    return module;
}

void *route_dlopen(const char *file, int mode, const void *return_address) {
    if (mode & RTLD_DEEPBIND) {
        deep_expect_library();
        deep_calls_expect_library();
    }
    if (!is_counted()) return (void *)NEXT(dlopen);
    if (callers_alike_to_dlopen(file, return_address)) return (void *)timed_dlopen;
    scopes_count(entry_of(CALL_DLOPEN), 0, NULL);
    load_add_totals(LOAD_UNTIMED, (uint64_t[LOAD_FIGURES]){[LOAD_COUNT] = 1});
    here.asked_name = file ? hash_of_base_name(file) : 0;
    here.asked_ns = scopes_now();
    return (void *)NEXT(dlopen);
}

/* A load by libc itself, or by a dlopen that is not followed. */
static void count_mapping(const struct link_map *module, const struct reports *reports) {
    bool asked = here.asked_ns && here.asked_name == hash_of_base_name(module->l_name);
    uint64_t start_ns = asked ? here.asked_ns : reports->adding_ns;
    uint64_t wall_ns = elapsed(start_ns, reports->added_ns);
    here.asked_ns = 0;
    here.spent_ns += wall_ns;
    struct outcome outcome = load_describe(module);
    scopes_count(entry_of(CALL_MAP), wall_ns, &outcome);
    load_add_totals(LOAD_MAPPED, (uint64_t[LOAD_FIGURES]){
                                     [LOAD_COUNT] = 1,
                                     [LOAD_TOTAL_NS] = wall_ns,
                                     [LOAD_FIND_NS] = elapsed(start_ns, reports->adding_ns),
                                     [LOAD_MAP_NS] = elapsed(reports->adding_ns, reports->added_ns),
                                     [LOAD_MODULES] = reports->modules,
                                 });
}

static void hear_loader(enum loader_event event, const struct link_map *first_new) {
    if (event == LOADER_ADDING) here.adding_ns = is_counted() ? scopes_now() : 0;
    if (event != LOADER_ADDED || !first_new || !here.adding_ns || !is_counted()) return;
    struct reports reports = {here.adding_ns, scopes_now(), 0};
    for (const struct link_map *module = first_new; module; module = module->l_next)
        reports.modules++;
    if (here.awaited)
        *here.awaited = reports;
    else
        count_mapping(first_new, &reports);
    here.awaited = NULL;
}

LOADER_LISTENER(hear_loader);

static void *timed_dlvsym(void *handle, const char *name, const char *version) {
    struct outcome outcome = {0};
    scope_token token = scopes_enter(entry_of(CALL_DLSYM), (uintptr_t)&outcome);
    void *address = version ? NEXT(dlvsym)(handle, name, version) : NEXT(dlsym)(handle, name);
    outcome.failed = !address;
    scopes_leave(token, &outcome);
    return address;
}

static void *timed_dlsym(void *handle, const char *name) {
    return timed_dlvsym(handle, name, NULL);
}

static bool look_up_is_timed(const void *handle) {
    if (!is_counted()) return false;
    if (callers_alike_to_dlsym(handle)) return true;
    scopes_count(entry_of(CALL_DLSYM), 0, NULL);
    return false;
}

void *route_dlsym(const void *handle) {
    return look_up_is_timed(handle) ? (void *)timed_dlsym : (void *)NEXT(dlsym);
}

void *route_dlvsym(const void *handle) {
    return look_up_is_timed(handle) ? (void *)timed_dlvsym : (void *)NEXT(dlvsym);
}
