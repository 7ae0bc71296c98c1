#include "preload/alloc/next.h"

#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/sanitizers.h"
#include "preload/loader/withdraw.h"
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

static void nothing(void) {}

/* The loader calls this to relocate `resolved`: after the libraries behind this one are relocated,
 * and before the executable is. There is no TLS yet, so no errno and no lock. */
__attribute__((used)) static void (*resolve(void))(void) {
    dynamic_open();
    next.is_late = !dynamic_is_ahead_of_libc();
    if (next.is_late) {
        withdraw_all();
        return nothing;
    }
    for (size_t i = 0; i < WRAPPED_COUNT; i++) *wrapped[i].address = dynamic_next(wrapped[i].name);
    next.module = dynamic_module_at(next.malloc);
    next.is_glibc = next.module == dynamic_libc();
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (wrapped[i].direct && *wrapped[i].address) {
            /* An interposer may stand between, and pass malloc on to the operators' allocator. */
            const struct link_map *module = dynamic_module_at(*wrapped[i].address);
            *wrapped[i].direct = dynamic_symbol(module, "malloc") != NULL;
        }
    next.is_sanitizer = sanitizers_present();
    if (next.is_sanitizer)
        sanitizers_give_way();
    else
        withdraw_unbacked();
    return nothing;
}

static void resolved(void) __attribute__((ifunc("resolve")));
__attribute__((used, retain)) static void (*const resolve_at_relocation)(void) = resolved;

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
    profiler_limit("own_allocator",
                   *module->l_name ? base_name(module->l_name) : profiler.identity.program,
                   "it defines a malloc of its own ahead of heaptag's, so its heap is not counted");
}
