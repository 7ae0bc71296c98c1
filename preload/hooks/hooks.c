/* Following the loader, so that each module is hooked before its code first runs. That is also why
 * no other thread can be in the instructions that a patch replaces. */
#include "preload/hooks/hooks.h"

#include "preload/hooks/builtin.h"
#include "preload/hooks/call.h"
#include "preload/hooks/callers.h"
#include "preload/hooks/code.h"
#include "preload/hooks/jumps.h"
#include "preload/hooks/notes.h"
#include "preload/hooks/patch.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/extents.h"
#include "preload/state/cold.h"
#include "preload/workers/enter.h"
#include "tagger/base/os.h"
#include "tagger/patching/cpu.h"

#include <dlfcn.h>

extern INTERNAL loader_listener *const first_listener[] __asm__("__start_loader_listeners");
extern INTERNAL loader_listener *const listeners_end[] __asm__("__stop_loader_listeners");
/* The linker defines a section's bounds only if something is in it. */
static loader_listener *const no_listener HOOKS_LISTED_IN("loader_listeners") = NULL;

struct known_module {
    const struct link_map *module;
    struct patches patches;
};

/* The loader's lock guards all this. */
static struct {
    bool opened;
    bool has_rules;
    _Atomic bool other_namespace;
    const struct r_debug *loader;
    int state;                   /* as the loader last reported it */
    const struct link_map *last; /* of the modules seen; the loader adds at the end */
    struct region memory;        /* the known_module of each that has patches */
    size_t count;
} hooks = {.memory = {.capacity = (1 << 16) * sizeof(struct known_module)}};

static const char *unwatched_because;

static void attach_new(void *first_new) {
    callers_notice(first_new);
    builtin_attach(first_new);
    for (const struct link_map *module = first_new; module; module = module->l_next) {
        hooks.last = module;
        if (!hooks.has_rules ||
            !region_reach(&hooks.memory, (hooks.count + 1) * sizeof(struct known_module)))
            continue;
        struct known_module *known = (struct known_module *)hooks.memory.start + hooks.count;
        *known = (struct known_module){module, patches_attach(module)};
        hooks.count += known->patches.start != NULL;
    }
}

static void detach_gone(void *unused __attribute__((unused))) {
    builtin_detach_gone();
    jumps_forget_gone();
    struct known_module *known = (struct known_module *)hooks.memory.start;
    size_t kept = 0;
    for (size_t i = 0; i < hooks.count; i++) {
        if (dynamic_is_loaded(known[i].module))
            known[kept++] = known[i];
        else
            patches_detach(known[i].patches);
    }
    hooks.count = kept;
    for (hooks.last = dynamic_executable(); hooks.last->l_next;) hooks.last = hooks.last->l_next;
}

static void tell_listeners(enum loader_event event, const struct link_map *first_new) {
    if (!call_work_begin(__builtin_frame_address(0))) return;
    for (loader_listener *const *listener = first_listener; listener < listeners_end; listener++)
        if (*listener) (*listener)(event, first_new);
    call_work_end();
}

static void follow_loader(int before, int now) {
    if (now != RT_CONSISTENT) {
        tell_listeners(now == RT_ADD ? LOADER_ADDING : LOADER_DELETING, NULL);
    } else if (before == RT_DELETE) {
        cold_run_own(detach_gone, NULL);
        tell_listeners(LOADER_DELETED, NULL);
    } else {
        struct link_map *first_new = hooks.last->l_next;
        tell_listeners(LOADER_ADDED, first_new);
        cold_run_own(attach_new, first_new);
    }
}

static _Atomic bool namespace_was_asked_for;

/* For dlfcn.S, which jumps to the result. */
void *route_dlmopen(Lmid_t namespace) {
    if (namespace != LM_ID_BASE) namespace_was_asked_for = true;
    return (void *)NEXT(dlmopen);
}

bool hooks_have_one_namespace(void) {
    return hooks.last && !unwatched_because && !hooks.other_namespace;
}

static void note_namespaces(void) {
    if (hooks.other_namespace || (hooks.loader && hooks.loader->r_version > 1))
        profiler_limit(LIMIT_OTHER_NAMESPACE, NULL,
                       "libraries loaded with dlmopen have a libc of their own, so their heap, "
                       "mappings and calls are not counted");
}

/* Stands in for the empty function that the loader calls for debuggers. */
static void loader_reports(void) {
    int before = hooks.state;
    hooks.state = (int)hooks.loader->r_state;
    if (hooks.state == before) {
        /* It may be about another namespace. From glibc 2.35 a second one raises the version. */
        if (hooks.loader->r_version > 1 || namespace_was_asked_for) hooks.other_namespace = true;
        if (LOAD_ACQUIRE(fork_page.generation)) note_namespaces();
        return;
    }
    if (hooks.state == RT_CONSISTENT) extents_follow_loader();
    uintptr_t gate = gate_shut();
    int saved_errno = errno;
    bool ready = profiler_ready();
    gate_restore(gate);
    if (ready) follow_loader(before, hooks.state);
    errno = saved_errno;
}

static void link_loader(void *stub, uintptr_t shift) {
    stub_link(stub, hooks.loader->r_brk, shift);
}

/* Gives NULL, or why not. */
static const char *watch_loader(void) {
    /* An executable that refers to _r_debug has only a copy, made at its start. */
    uintptr_t function = _r_debug.r_brk;
    const struct link_map *loader = dynamic_module_at((void *)function);
    hooks.loader = loader ? dynamic_address(loader, "_r_debug") : NULL;
    if (!hooks.loader || !stub_can_replace((const uint8_t *)function))
        return "a debugger or another tool is watching the loader";
    static LASTING struct stub *stub;
    if (!stub) {
        struct stub *made = code_map_near(function, PAGE_BYTES);
        if (!made) return "there was no memory";
        stub_write_replacement(made, loader_reports);
        if (code_seal(made, PAGE_BYTES))
            stub = made;
        else
            os_unmap(made, PAGE_BYTES);
    }
    /* An attach holds the loader's lock, so no thread is in that function. */
    bool linked =
        stub &&
        (profiler.attached ? jumps_add(loader, stub, function, 0) && jumps_have_written()
                           : code_edit(loader, code_segment(loader, function), link_loader, stub));
    return linked ? NULL : "this process may not make or change code";
}

static void note_unwatched(void) {
    if (unwatched_because)
        profiler_limit(LIMIT_LOADS_UNSEEN, unwatched_because,
                       "libraries that are loaded after the start are not hooked");
}

static void attach_first(void *unused __attribute__((unused))) {
    hooks.has_rules = patches_open();
    code_may_be_running = !os_single_threaded() || profiler.attached;
    builtin_detach_gone();
    unwatched_because = watch_loader();
    if (!unwatched_because) extents_follow_loader();
    hooks.other_namespace = hooks.loader && hooks.loader->r_version > 1;
    note_unwatched();
    attach_new(dynamic_executable());
    code_may_be_running = false;
}

void hooks_open(void) {
    if (hooks.opened) return;
    hooks.opened = true;
    cold_run(&cold_stack, attach_first, NULL);
}

bool hooks_close(void) {
    code_may_be_running = true;
    builtin_detach_gone();
    builtin_withdraw();
    code_may_be_running = false;
    return jumps_have_removed();
}

void hooks_after_fork(void) {
    notes_after_fork();
    note_namespaces();
    note_unwatched();
}

bool hooks_are_open(void) {
    return hooks.opened;
}
