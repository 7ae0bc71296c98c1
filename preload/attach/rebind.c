#include "preload/attach/rebind.h"

#include "preload/cpu/cpu.h"
#include "preload/hooks/code.h"
#include "preload/loader/dynamic.h"
#include "preload/state/errand.h"
#include "tagger/base/sort.h"

#include <string.h>

struct binding {
    const char *name;
    const struct link_map *module;
    Elf64_Sym *symbol;
    uintptr_t real, wrapper;
};

enum { BINDINGS_MAX = 1024 };

/* By `real`. They don't change while any symbol leads to a wrapper. */
static struct binding bindings[BINDINGS_MAX];
static size_t count;

static void add_binding(void *unused __attribute__((unused)), const char *name, Elf64_Sym *own) {
    const struct link_map *module = dynamic_next_module(name);
    const struct link_map *library = dynamic_own_module();
    /* A name that heaptag has in two versions comes twice. */
    if (!module) return;
    const Elf64_Sym *own_old = dynamic_old_symbol(library, name);
    bool is_old = own_old && own_old->st_value == own->st_value;
    Elf64_Sym *symbols[] = {is_old ? NULL : dynamic_symbol(module, name),
                            is_old || !own_old ? dynamic_old_symbol(module, name) : NULL};
    for (size_t i = 0; i < 2 && count < BINDINGS_MAX; i++)
        if (symbols[i] && ELF64_ST_TYPE(symbols[i]->st_info) == STT_FUNC)
            bindings[count++] =
                (struct binding){name, module, symbols[i], module->l_addr + symbols[i]->st_value,
                                 library->l_addr + own->st_value};
}

static void *real_function_of(const Elf64_Sym *symbol) {
    for (size_t i = 0; i < count; i++)
        if (bindings[i].symbol == symbol) return (void *)bindings[i].real;
    return NULL;
}

struct pass {
    const struct link_map *module;
    bool back;
};

/* Some linkers put the symbols in one segment with the code, and then the command writes them. */
static bool set_symbols(const struct pass *pass) {
    static struct code_edit edits[BINDINGS_MAX];
    size_t edit_count = 0;
    for (const struct binding *binding = bindings; binding < bindings + count; binding++) {
        if (binding->module != pass->module) continue;
        Elf64_Addr value = (pass->back ? binding->real : binding->wrapper) - pass->module->l_addr;
        edits[edit_count] = (struct code_edit){.address = (uintptr_t)&binding->symbol->st_value,
                                               .size = sizeof value};
        memcpy(edits[edit_count++].bytes, &value, sizeof value);
    }
    if (!edit_count) return true;
    if (code_segment(pass->module, edits->address))
        return errand_ask(ASK_EDITS, (uintptr_t)edits, edit_count) > 0;
    struct dynamic_window window = dynamic_window_at(pass->module, edits->address);
    if (!dynamic_window_open(&window)) return false;
    for (size_t i = 0; i < edit_count; i++) {
        Elf64_Addr value;
        memcpy(&value, edits[i].bytes, sizeof value);
        __atomic_store_n((Elf64_Addr *)edits[i].address, value, __ATOMIC_RELEASE);
    }
    dynamic_window_close(&window);
    return true;
}

/* A NULL `name` takes any. */
static const struct binding *find(uintptr_t address, const char *name, bool by_wrapper) {
    size_t low = 0;
    for (size_t high = by_wrapper ? 0 : count; low < high;) {
        size_t middle = (low + high) / 2;
        if (bindings[middle].real < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && (by_wrapper || bindings[low].real == address); low++)
        if ((!by_wrapper || bindings[low].wrapper == address) &&
            (!name || strcmp(name, bindings[low].name) == 0))
            return &bindings[low];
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

#define REAL_OF(binding) ((binding).real)

bool rebind_to_wrappers(void) {
    count = 0;
    dynamic_each_export(dynamic_own_module(), add_binding, NULL);
    SORT_BY(bindings, count, REAL_OF);
    dynamic_see_through(real_function_of);
    bool whole = rebind_symbols(false);
    return rebind_all_slots(false) && whole;
}

bool rebind_back(void) {
    bool whole = rebind_symbols(true);
    rebind_all_slots(true);
    return whole;
}
