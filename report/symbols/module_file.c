#include "report/symbols/module_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum outcome { OUTCOME_USABLE, OUTCOME_UNREADABLE, OUTCOME_OTHER_BUILD };

static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

static bool has_build_id(Dwfl_Module *elf, const char *expected) {
    const unsigned char *bits = NULL;
    GElf_Addr address;
    int found = dwfl_module_build_id(elf, &bits, &address);
    size_t length = found > 0 ? (size_t)found : 0;
    if (strlen(expected) != 2 * length) return false;
    for (size_t i = 0; i < length; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bits[i]);
        if (strncasecmp(expected + 2 * i, digits, 2) != 0) return false;
    }
    return true;
}

static enum outcome try_path(struct module_file *file, const struct module *module,
                             const char *path, struct failure *failure) {
    int descriptor = open_regular(path, O_RDONLY, failure);
    if (descriptor < 0) return OUTCOME_UNREADABLE;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *elf =
        session ? dwfl_report_elf(session, module->name, path, descriptor, 0, true) : NULL;
    if (!elf) {
        fail(failure, "%s: %s", path, dwfl_errmsg(-1));
        close(descriptor);
        dwfl_end(session);
        return OUTCOME_UNREADABLE;
    }
    dwfl_report_end(session, NULL, NULL);
    if (!has_build_id(elf, module->build_id)) {
        dwfl_end(session);
        return OUTCOME_OTHER_BUILD;
    }
    file->session = session;
    file->elf = elf;
    symbol_table_load(&file->symbols, elf);
    return OUTCOME_USABLE;
}

static bool try_debug_file(struct module_file *file, const struct module *module) {
    const char *id = module->build_id;
    if (strlen(id) <= 2 || strchr(id, '/')) return false;
    const char *path = name_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    struct failure ignored;
    return try_path(file, module, path, &ignored) == OUTCOME_USABLE;
}

void module_file_open(struct module_file *file, const struct module *module, const char *root,
                      struct limits *limits) {
    file->tried = true;
    /* Such as the kernel's vDSO, which has no file. */
    if (!strchr(module->path, '/')) return;
    /* Or libdw would send build IDs to a server, and wait for it. */
    unsetenv("DEBUGINFOD_URLS");

    struct failure failure = {0};
    const char *inside = root ? name_printf("%s%s", root, module->path) : NULL;
    if (inside && try_path(file, module, inside, &failure) == OUTCOME_USABLE) return;
    enum outcome outcome = try_path(file, module, module->path, &failure);
    if (outcome == OUTCOME_USABLE || try_debug_file(file, module)) return;
    if (outcome == OUTCOME_OTHER_BUILD)
        limits_add(limits, LIMIT_BUILD_ID_MISMATCH,
                   "%s is not the file that ran (its build ID differs), so its functions have no "
                   "names",
                   module->path);
    else
        limits_add(limits, LIMIT_MODULE_MISSING, "the functions of %s have no names: %s",
                   module->name, failure.text);
}

void module_file_close(struct module_file *file) {
    sources_close(file->sources);
    free(file->symbols.rows);
    dwfl_end(file->session);
}
