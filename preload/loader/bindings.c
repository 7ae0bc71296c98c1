#include "preload/loader/bindings.h"

#include "preload/loader/dynamic.h"
#include "tagger/base/sort.h"

struct bindings bindings;

struct choice {
    bool (*wanted)(const char *name);
};

static void add_binding(void *context, const char *name, Elf64_Sym *own) {
    const struct choice *choice = context;
    if (choice->wanted && !choice->wanted(name)) return;
    const struct link_map *module = dynamic_next_module(name);
    const struct link_map *library = dynamic_own_module();
    if (!module) return;
    /* A name that heaptag has in two versions comes twice. */
    const Elf64_Sym *own_old = dynamic_old_symbol(library, name);
    bool is_old = own_old && own_old->st_value == own->st_value;
    Elf64_Sym *symbols[] = {is_old ? NULL : dynamic_symbol(module, name),
                            is_old || !own_old ? dynamic_old_symbol(module, name) : NULL};
    for (size_t i = 0; i < 2 && bindings.count < BINDINGS_MAX; i++)
        if (symbols[i] && ELF64_ST_TYPE(symbols[i]->st_info) == STT_FUNC)
            bindings.rows[bindings.count++] =
                (struct binding){name, module, symbols[i], module->l_addr + symbols[i]->st_value,
                                 library->l_addr + own->st_value};
}

static void *real_function_of(const Elf64_Sym *symbol) {
    for (size_t i = 0; i < bindings.count; i++)
        if (bindings.rows[i].symbol == symbol) return (void *)bindings.rows[i].real;
    return NULL;
}

#define REAL_OF(binding) ((binding).real)

void bindings_find(bool (*wanted)(const char *name)) {
    bindings.count = 0;
    dynamic_each_export(dynamic_own_module(), add_binding, &(struct choice){wanted});
    SORT_BY(bindings.rows, bindings.count, REAL_OF);
    dynamic_see_through(real_function_of);
}

bool bindings_point(const struct link_map *module, bool back) {
    struct dynamic_window window =
        dynamic_window_at(module, (uintptr_t)dynamic_table(module, DT_SYMTAB));
    for (const struct binding *at = bindings.rows; at < bindings.rows + bindings.count; at++) {
        if (at->module != module) continue;
        if (!dynamic_window_open(&window)) return false;
        __atomic_store_n(&at->symbol->st_value, binding_value(at, back), __ATOMIC_RELEASE);
    }
    dynamic_window_close(&window);
    return true;
}
