#include "preload/loader/next.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "tagger/base/text.h"

struct next next;

static const struct {
    const char *name;
    void **address;
    bool *direct;
} wrapped[] = {
#define FUNCTION_ROW(name, ...) {#name, (void **)&next.name, NULL},
#define OPERATOR_ROW(name, ...) {#name, &next.name.address, &next.name.direct},
    ALLOCATOR_FUNCTIONS(FUNCTION_ROW) NEW_OPERATORS(OPERATOR_ROW) DELETE_OPERATORS(OPERATOR_ROW)};

enum { WRAPPED_COUNT = sizeof wrapped / sizeof *wrapped };

void next_find(void) {
    for (size_t i = 0; i < WRAPPED_COUNT; i++) *wrapped[i].address = dynamic_next(wrapped[i].name);
    next.module = dynamic_module_at(next.malloc);
    next.is_glibc = next.module == dynamic_libc();
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (wrapped[i].direct && *wrapped[i].address) {
            /* An interposer may stand between, and pass malloc on to the operators' allocator. */
            const struct link_map *module = dynamic_module_at(*wrapped[i].address);
            *wrapped[i].direct = dynamic_symbol(module, "malloc") != NULL;
        }
}

static void *(*malloc_behind)(size_t);
static _Atomic bool malloc_was_reached;

static void *note_reached(size_t size) {
    malloc_was_reached = true;
    return malloc_behind(size);
}

/* An interposer passes the call on, where an allocator serves it. */
static bool passes_malloc_on(const struct link_map *module) {
    void *(*allocate)(size_t) = dynamic_address(module, "malloc");
    malloc_behind = next.malloc;
    __atomic_store_n(&next.malloc, note_reached, __ATOMIC_RELEASE);
    void *block = allocate(1);
    __atomic_store_n(&next.malloc, malloc_behind, __ATOMIC_RELEASE);
    ((void (*)(void *))dynamic_first("free"))(block);
    return malloc_was_reached;
}

void next_note_bypass(void) {
    const struct link_map *module = dynamic_executable();
    while (!dynamic_symbol(module, "malloc")) module = module->l_next;
    if (module == dynamic_own_module() || passes_malloc_on(module)) return;
    profiler_limit(LIMIT_OWN_ALLOCATOR,
                   *module->l_name ? base_name(module->l_name) : profiler.identity.program,
                   "it defines a malloc of its own ahead of heaptag's, so its heap is not counted");
}
