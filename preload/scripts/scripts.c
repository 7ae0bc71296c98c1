/* Which interpreter is followed, and when its frames may be read. */
#include "preload/scripts/scripts.h"

#include "preload/heap/count.h"
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/extents.h"
#include "preload/output/snapshots.h"
#include "preload/scripts/mixed_stacks.h"
#include "preload/scripts/places.h"
#include "preload/state/cold.h"
#include "preload/time/timed_thread.h"
#include "preload/unwind/modules.h"
#include "tagger/base/os.h"

static const struct interpreter *const interpreters[] = {&python_interpreter};

/* Written on the cold stack, while `readable` is false. */
static struct followed followed;
/* The code whose small objects get brief stacks: the interpreter's, unless a rule needs whole ones.
 */
static struct extent brief;
static bool may_be_unloaded = true;

/* These two are sequentially consistent: either a reader sees that it may not read, or whoever
 * forbids that sees the reader. */
static _Atomic bool readable;
static _Atomic unsigned readers;

/* A signal handler may have jumped out of a reader, so the wait has an end. */
static void wait_for_readers(void) {
    enum { MILLISECONDS_MAX = 2000 };
    for (unsigned waited = 0; readers && waited < MILLISECONDS_MAX; waited++) os_pause(1000000);
}

static uint32_t find_cell(struct worker *worker, const struct wrapper_frame *frame) {
    readers++;
    uint32_t cell = mixed_stacks_cell(worker, frame, readable ? &followed : NULL, false);
    readers--;
    return cell;
}

uint32_t scripts_object_cell(struct worker *worker, const struct wrapper_frame *frame,
                             size_t size) {
    enum { SMALL_OBJECT_BYTES = 512 };
    if (LIKELY(size <= SMALL_OBJECT_BYTES &&
               frame->return_address - brief.start < brief.end - brief.start))
        return mixed_stacks_brief_cell(worker, frame, &followed);
    return mixed_stacks_cell(worker, frame, &followed, true);
}

static void adopt(const struct link_map *module) {
    if (module == followed.module || profiler.settings.python == PYTHON_OFF) return;
    for (size_t i = 0; i < sizeof interpreters / sizeof interpreters[0]; i++) {
        if (!dynamic_symbol(module, interpreters[i]->symbol)) continue;
        if (followed.module) {
            profiler_limit(LIMIT_INTERPRETER_UNKNOWN, NULL,
                           "the process has a second interpreter, whose calls are not shown");
        } else if (interpreters[i]->adopt(module)) {
            followed = (struct followed){interpreters[i], module};
            if (!rules_have(&profiler.rules, RULE_TAG_FUNCTION) &&
                !rules_have(&profiler.rules, RULE_TAG_LIBRARY))
                extents_find(module->l_ld, &brief);
            places_forget();
            readable = true;
            STORE_RELEASE(count_mixed_cell, find_cell);
            if (LOAD_ACQUIRE(fork_page.generation)) profiler_next_generation();
        }
    }
}

static void drop(const struct link_map *module) {
    if (module != followed.module) return;
    readable = false;
    followed.module = NULL;
    STORE_RELEASE(count_mixed_cell, NULL);
}

/* The loader doesn't say which library it is about to unmap. */
static void pause_while_unloading(enum loader_event event,
                                  const struct link_map *first_new __attribute__((unused))) {
    if (!followed.module || !may_be_unloaded) return;
    readable = event != LOADER_DELETING;
    if (event == LOADER_DELETING) wait_for_readers();
}

LOADER_LISTENER(pause_while_unloading);

void scripts_open(void) {
    modules_tell((struct module_listener){.met = adopt, .gone = drop});
}

static void adopt_loaded(void *unused __attribute__((unused))) {
    for (const struct link_map *module = dynamic_executable(); module; module = module->l_next)
        for (size_t i = 0; i < sizeof interpreters / sizeof interpreters[0]; i++)
            if (dynamic_symbol(module, interpreters[i]->symbol)) modules_meet(module);
    may_be_unloaded = !followed.module || profiler.attached;
}

void scripts_look_ahead(void) {
    cold_run(&cold_stack, adopt_loaded, NULL);
}

void scripts_close(void) {
    if (followed.module) followed.interpreter->release();
}

void scripts_after_fork(void) {
    readers = 0;
    if (followed.module) places_forget();
}

void scripts_before_unmap(void) {
    if (LIKELY(!LOAD_RELAXED(readable))) return;
    atomic_thread_fence(memory_order_seq_cst);
    if (readers && followed.interpreter->is_ending()) wait_for_readers();
}

void scripts_look_for_teardown(void) {
    static _Atomic uint64_t kept_after; /* so many requests had begun */
    const struct time_accounts *accounts = &timed_process.accounts;
    if (LIKELY(!LOAD_RELAXED(readable) || !LOAD_RELAXED(accounts->name_count))) return;
    uint64_t begun = LOAD_RELAXED(accounts->requests_begun);
    if (LOAD_RELAXED(kept_after) == begun) return;
    readers++;
    bool ending = readable && followed.interpreter->is_ending();
    readers--;
    if (ending && LOAD_ACQUIRE(fork_page.generation) && profiler_may_act() &&
        atomic_exchange(&kept_after, begun) != begun)
        snapshots_keep_names();
}
