#include "preload/heap/deep.h"

#include "preload/loader/dynamic.h"
#include "preload/loader/next.h"
#include "preload/state/cold.h"
#include "preload/state/gate.h"

static const struct {
    const char *name;
    void *const *next;
} functions[] = {
#define FUNCTION_ROW(name, ...) {#name, (void *const *)&next.name},
    ALLOCATOR_FUNCTIONS(FUNCTION_ROW)};

enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };

/* Guarded by the cold stack's lock. */
static enum { UNSEEN, COUNTED, UNCOUNTED } deep_heap;

/* Were anything between heaptag and libc, the library would be moved to an allocator that it never
 * had, and an interposer that asked for the next malloc would be given the one before it. */
static bool libc_is_next(void) {
    for (size_t i = 0; next.is_glibc && i < FUNCTION_COUNT; i++)
        if (dynamic_symbol(next.module, functions[i].name) &&
            dynamic_module_at(*functions[i].next) != next.module)
            return false;
    return next.is_glibc;
}

static bool redirect(const char *name) {
    Elf64_Sym *symbol = dynamic_symbol(next.module, name);
    uintptr_t wrapper = (uintptr_t)dynamic_address(dynamic_own_module(), name);
    return !symbol || dynamic_patch(next.module, &symbol->st_value, wrapper - next.module->l_addr);
}

static void note_limit(void) {
    if (deep_heap == UNCOUNTED)
        profiler_limit(LIMIT_DEEP_BOUND, NULL,
                       "a library loaded with RTLD_DEEPBIND calls libc's allocator directly, so "
                       "what it allocates and frees is not counted");
}

static void redirect_all(void *unused __attribute__((unused))) {
    if (deep_heap != UNSEEN) return;
    bool counted = libc_is_next();
    for (size_t i = 0; counted && i < FUNCTION_COUNT; i++) counted = redirect(functions[i].name);
    deep_heap = counted ? COUNTED : UNCOUNTED;
    note_limit();
}

void deep_expect_library(void) {
    int saved_errno = errno;
    if (!gate_is_shut() && !lock_any_held() && profiler_ready()) cold_run_own(redirect_all, NULL);
    errno = saved_errno;
}

void deep_after_fork(void) {
    note_limit();
}
