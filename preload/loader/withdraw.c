#include "preload/loader/withdraw.h"

#include "preload/loader/dynamic.h"

enum { BATCH = 64 };

struct unbacked {
    bool all;
    void *values[BATCH];
    size_t count;
};

/* Nearly all are libc's, which may come after a hundred other libraries. */
static bool is_backed(const char *name) {
    return dynamic_symbol(dynamic_libc(), name) || dynamic_next_oldest(name);
}

/* The loader's look-ups skip a symbol whose value is zero. */
static void withdraw_batch(struct unbacked *found) {
    dynamic_patch_all(dynamic_own_module(), found->values, found->count, 0);
    found->count = 0;
}

static void consider(void *context, const char *name, Elf64_Sym *symbol) {
    struct unbacked *found = context;
    if (dynamic_is_api(name) || (!found->all && is_backed(name))) return;
    found->values[found->count++] = &symbol->st_value;
    if (found->count == BATCH) withdraw_batch(found);
}

/* The libraries that were relocated before this one may have bound to a withdrawn wrapper. */
static void unbind(void *context, struct import import) {
    const struct unbacked *found = context;
    const struct link_map *own = dynamic_own_module();
    bool may_be_unbacked =
        ELF64_ST_BIND(import.symbol->st_info) == STB_WEAK && import.symbol->st_shndx == SHN_UNDEF;
    if ((found->all || may_be_unbacked) && *import.slot && dynamic_module_at(*import.slot) == own &&
        !dynamic_symbol(own, import.name))
        dynamic_patch(import.module, import.slot, (uintptr_t)dynamic_next(import.name));
}

static void withdraw(bool all) {
    struct link_map *own = dynamic_own_module();
    struct unbacked found; /* an initializer would call memset, which may not be relocated yet */
    found.all = all;
    found.count = 0;
    dynamic_each_export(own, consider, &found);
    withdraw_batch(&found);
    for (const struct link_map *module = own->l_next; module; module = module->l_next)
        dynamic_each_import(module, unbind, &found);
}

void withdraw_unbacked(void) {
    withdraw(false);
}

void withdraw_all(void) {
    withdraw(true);
}
