/* glibc's dlopen takes three things from its caller (elf/dl-open.c, elf/dl-load.c): the namespace;
 * $ORIGIN; and, for a name with no slash, where to search. That is the caller's RUNPATH, or else
 * the RPATHs of the modules that led to its loading and of the executable; and the system's folders
 * unless it forbids them. The new module does not remember the caller.
 *
 * dlsym (elf/dl-sym.c) uses its caller for RTLD_DEFAULT and RTLD_NEXT, and otherwise only to tell
 * auditors, which have namespaces of their own. */
#include "preload/hooks/callers.h"

#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"

#include <dlfcn.h>
#include <string.h>

/* Which module led to which is private to the loader, so any library's RPATH may be inherited. */
static _Atomic bool library_has_rpath;

void callers_notice(const struct link_map *first_new) {
    for (const struct link_map *module = first_new; module; module = module->l_next)
        if (module->l_prev && dynamic_entry(module, DT_RPATH))
            STORE_RELAXED(library_has_rpath, true);
}

static bool searches_as_usual(const struct link_map *module) {
    const Elf64_Dyn *flags = dynamic_entry(module, DT_FLAGS_1);
    return !dynamic_entry(module, DT_RUNPATH) && !(flags && flags->d_un.d_val & DF_1_NODEFLIB) &&
           !(module->l_prev && dynamic_entry(module, DT_RPATH));
}

bool callers_alike_to_dlopen(const char *file, const void *return_address) {
    if (!hooks_have_one_namespace() || (file && strchr(file, '$'))) return false;
    if (!file || !*file || strchr(file, '/')) return true;
    const struct link_map *caller = dynamic_module_at(return_address);
    return caller && searches_as_usual(caller) && searches_as_usual(dynamic_own_module()) &&
           (!caller->l_prev || !LOAD_RELAXED(library_has_rpath));
}

bool callers_alike_to_dlsym(const void *handle) {
    return handle != RTLD_DEFAULT && handle != RTLD_NEXT && hooks_have_one_namespace();
}
