#include "preload/attach/rebind.h"

#include "preload/cpu/cpu.h"
#include "preload/hooks/code.h"
#include "preload/loader/bindings.h"
#include "preload/loader/dynamic.h"
#include "preload/state/errand.h"

#include <string.h>

struct pass {
    const struct link_map *module;
    bool back;
};

/* Some linkers put the symbols in one segment with the code, and then the command writes them. */
static bool set_symbols(const struct pass *pass) {
    static struct code_edit edits[BINDINGS_MAX];
    size_t edit_count = 0;
    for (const struct binding *at = bindings.rows; at < bindings.rows + bindings.count; at++) {
        if (at->module != pass->module) continue;
        Elf64_Addr value = binding_value(at, pass->back);
        edits[edit_count] =
            (struct code_edit){.address = (uintptr_t)&at->symbol->st_value, .size = sizeof value};
        memcpy(edits[edit_count++].bytes, &value, sizeof value);
    }
    if (!edit_count) return true;
    return code_segment(pass->module, edits->address)
               ? errand_ask(ASK_EDITS, (uintptr_t)edits, edit_count) > 0
               : bindings_point(pass->module, pass->back);
}

/* A NULL `name` takes any. */
static const struct binding *find(uintptr_t address, const char *name, bool by_wrapper) {
    size_t low = 0;
    for (size_t high = by_wrapper ? 0 : bindings.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (bindings.rows[middle].real < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < bindings.count && (by_wrapper || bindings.rows[low].real == address); low++)
        if ((!by_wrapper || bindings.rows[low].wrapper == address) &&
            (!name || strcmp(name, bindings.rows[low].name) == 0))
            return &bindings.rows[low];
    return NULL;
}

struct sweep {
    struct pass pass;
    struct dynamic_window sealed; /* what the loader made read-only after relocating */
    bool failed;
};

/* The program may be storing something else in a pointer of its own just now. */
static void replace(struct sweep *sweep, void **slot, void *old, void *new) {
    bool is_sealed = (uintptr_t)slot - sweep->sealed.start < sweep->sealed.size;
    if (is_sealed ? dynamic_window_open(&sweep->sealed)
                  : !dynamic_window_at(sweep->pass.module, (uintptr_t)slot).read_only)
        __atomic_compare_exchange_n(slot, &old, new, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    else
        sweep->failed = true;
}

static void rebind_word(struct sweep *sweep, void **slot, const char *name) {
    bool back = sweep->pass.back;
    void *bound = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (back && dynamic_module_at(bound) != dynamic_own_module()) return;
    const struct binding *binding = find((uintptr_t)bound, name, back);
    if (binding) replace(sweep, slot, bound, (void *)(back ? binding->real : binding->wrapper));
}

static void rebind_slot(void *argument, struct import import) {
    struct sweep *sweep = argument;
    if ((uintptr_t)import.slot % sizeof(void *)) return;
    if (*import.slot)
        rebind_word(sweep, import.slot, import.name);
    else if (!sweep->pass.back && dynamic_is_api(import.name))
        replace(sweep, import.slot, NULL, dynamic_address(dynamic_own_module(), import.name));
}

static bool rebind_slots(struct pass pass) {
    struct sweep sweep = {pass, dynamic_sealed_window(pass.module), false};
    dynamic_each_import(pass.module, rebind_slot, &sweep);
    /* From glibc 2.32 the loader keeps its own pointers to the allocator, with no relocation. */
    for (size_t at = 0; at < sweep.sealed.size && dynamic_is_loader(pass.module);
         at += sizeof(void *))
        rebind_word(&sweep, (void **)(sweep.sealed.start + at), NULL);
    dynamic_window_close(&sweep.sealed);
    return !sweep.failed;
}

static bool rebind_symbols(bool back) {
    bool whole = true;
    for (const struct link_map *module = dynamic_executable(); module; module = module->l_next)
        whole &= set_symbols(&(struct pass){module, back});
    return whole;
}

static bool rebind_all_slots(bool back) {
    bool whole = true;
    for (const struct link_map *module = dynamic_executable(); module; module = module->l_next)
        if (module != dynamic_own_module()) whole &= rebind_slots((struct pass){module, back});
    return whole;
}

bool rebind_to_wrappers(void) {
    bindings_find(NULL);
    bool whole = rebind_symbols(false);
    return rebind_all_slots(false) && whole;
}

bool rebind_back(void) {
    bool whole = rebind_symbols(true);
    rebind_all_slots(true);
    return whole;
}
