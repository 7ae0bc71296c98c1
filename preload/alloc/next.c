#include "preload/alloc/next.h"

#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/own.h"
#include "preload/loader/sanitizers.h"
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

/* The libraries that were relocated before this one may have bound to a withdrawn wrapper. */
static void unbind(void *own, struct import import) {
    if (ELF64_ST_BIND(import.symbol->st_info) != STB_WEAK || import.symbol->st_shndx != SHN_UNDEF ||
        !*import.slot)
        return;
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (!*wrapped[i].address && dynamic_same_name(import.name, wrapped[i].name) &&
            dynamic_module_at(*import.slot) == own)
            dynamic_patch(import.module, import.slot, 0);
}

static void withdraw_unbacked(void) {
    struct link_map *own = dynamic_own_module();
    /* The loader passes over a symbol whose value is zero. */
    void *values[WRAPPED_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < WRAPPED_COUNT; i++)
        if (!*wrapped[i].address) values[count++] = &dynamic_symbol(own, wrapped[i].name)->st_value;
    dynamic_patch_all(own, values, count, 0);
    for (const struct link_map *module = own->l_next; module; module = module->l_next)
        dynamic_each_import(module, unbind, own);
}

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
