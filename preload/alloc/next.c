#include "preload/alloc/next.h"

#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/own.h"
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
static void (*resolve(void))(void) {
    for (size_t i = 0; i < WRAPPED_COUNT; i++) *wrapped[i].address = dynamic_next(wrapped[i].name);
    next.module = dynamic_module_at(next.malloc);
    next.is_glibc = dynamic_symbol(next.module, "gnu_get_libc_version") != NULL;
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

void next_note_bypass(void) {
    const struct link_map *module = dynamic_executable();
    while (!dynamic_symbol(module, "malloc")) module = module->l_next;
    if (module == dynamic_own_module() || own_arena_used()) return;
    profiler_limit("own_allocator",
                   *module->l_name ? base_name(module->l_name) : profiler.identity.program,
                   "it defines a malloc of its own ahead of heaptag's, so its heap is not counted");
}
