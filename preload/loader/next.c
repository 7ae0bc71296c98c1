#include "preload/loader/next.h"

#include "preload/loader/dynamic.h"
#include "preload/state/gate.h"

LASTING struct next next;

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
    next.has_company = false;
    next.is_glibc = next.module == dynamic_libc();
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (wrapped[i].direct && *wrapped[i].address) {
            /* An interposer may stand between, and pass malloc on to the operators' allocator. */
            const struct link_map *module = dynamic_module_at(*wrapped[i].address);
            *wrapped[i].direct = dynamic_symbol(module, "malloc") != NULL;
        }
}

bool next_is(const char *name, const void *function) {
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (*wrapped[i].address == function && dynamic_same_name(wrapped[i].name, name))
            return true;
    return false;
}

/* When sampling, these three wrappers leave the gate open for a call that they pass over. The
 * allocator may then call a function of its own that is patched, which would sample it again. */
static LASTING struct next unguarded;

#define DEFINE_GUARDED(name, parameters, arguments)                   \
    static void *guarded_##name parameters {                          \
        uintptr_t gate = self.gate;                                   \
        if (gate_is_open()) gate_restore((uintptr_t)WRAPPER_FRAME()); \
        void *block = unguarded.name arguments;                       \
        gate_restore(gate);                                           \
        return block;                                                 \
    }

DEFINE_GUARDED(malloc, (size_t size), (size))
DEFINE_GUARDED(calloc, (size_t count, size_t size), (count, size))
DEFINE_GUARDED(realloc, (void *old, size_t size), (old, size))

void next_avoid_patch(const void *function, const void *original) {
    if (next.is_glibc) return;
    if (profiler.heap.sample_bytes && next.malloc != guarded_malloc) {
        unguarded = next;
        __atomic_store_n(&next.malloc, guarded_malloc, __ATOMIC_RELEASE);
        __atomic_store_n(&next.calloc, guarded_calloc, __ATOMIC_RELEASE);
        __atomic_store_n(&next.realloc, guarded_realloc, __ATOMIC_RELEASE);
    }
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (*wrapped[i].address == function)
            __atomic_store_n(wrapped[i].address, (void *)original, __ATOMIC_RELEASE);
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

const struct link_map *next_first_definer(void) {
    const struct link_map *module = dynamic_executable();
    while (!dynamic_symbol(module, "malloc")) module = module->l_next;
    return module;
}

bool next_is_bypassed(void) {
    const struct link_map *module = next_first_definer();
    return module != dynamic_own_module() && module != next.module && !passes_malloc_on(module);
}
