#include "preload/loader/sanitizers.h"

#include "preload/loader/dynamic.h"

bool sanitizers_present(void) {
    for (const struct link_map *module = dynamic_executable(); module; module = module->l_next)
        if (dynamic_symbol(module, "__sanitizer_install_malloc_and_free_hooks") &&
            dynamic_symbol(module, "__sanitizer_get_allocated_size"))
            return true;
    return false;
}

static void bind_past(void *own, struct import import) {
    if (dynamic_module_at(*import.slot) == own)
        dynamic_patch(import.module, import.slot, (uintptr_t)dynamic_next(import.name));
}

void sanitizers_give_way(void) {
    struct link_map *own = dynamic_own_module();
    dynamic_hide(own);
    /* The libraries behind this one are relocated already. */
    for (const struct link_map *module = own->l_next; module; module = module->l_next)
        dynamic_each_import(module, bind_past, own);
    /* ASan ends the program if a library with a name comes before it, since that might take its
     * calls. This one no longer can. */
    own->l_name = "";
}
