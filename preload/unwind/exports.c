#include "preload/unwind/exports.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/elf/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static bool is_fleeting(const char *path) {
    static const char *const folders[] = {"/tmp/*", "/var/tmp/*", "/dev/*", "/proc/*", "/run/*"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (glob_matches(folders[i], path)) return true;
    struct stat status;
    return *path == '/' && OS_CALL(SYS_newfstatat, AT_FDCWD, path, &status, 0) == -ENOENT;
}

static const Elf64_Sym **slot_of(const struct exports *exports, uint64_t start) {
    size_t at = (hash_word(start) >> 32) % exports->capacity;
    while (exports->slots[at] && exports->slots[at]->st_value != start)
        at = (at + 1) % exports->capacity;
    return &exports->slots[at];
}

static void count_export(void *count, const char *name __attribute__((unused)),
                         Elf64_Sym *symbol __attribute__((unused))) {
    ++*(size_t *)count;
}

static void add_export(void *exports, const char *name, Elf64_Sym *symbol) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF) return;
    const Elf64_Sym **slot = slot_of(exports, symbol->st_value);
    /* Of aliases, `open` is better known than `__open`. */
    if (!*slot || *name != '_') *slot = symbol;
}

void exports_open(struct exports *exports, const struct link_map *loaded, const char *path) {
    *exports = (struct exports){0};
    size_t count = 0;
    if (*loaded->l_name && is_fleeting(path)) dynamic_each_export(loaded, count_export, &count);
    if (count) exports->slots = os_map(2 * count * sizeof(const Elf64_Sym *));
    if (!exports->slots) return;
    exports->capacity = 2 * count;
    dynamic_each_export(loaded, add_export, exports);
}

void exports_close(struct exports *exports) {
    if (exports->slots) os_unmap(exports->slots, exports->capacity * sizeof(const Elf64_Sym *));
    *exports = (struct exports){0};
}

void exports_name_call(const struct exports *exports, const struct link_map *loaded,
                       uint32_t call) {
    struct heap *heap = &profiler.heap;
    struct ledger *ledger = &heap->ledger;
    uint32_t count = view_count(&ledger->view, SECTION_EXPORTS);
    if (!exports->slots || (count && ledger->view.exports[count - 1].call >= call)) return;
    struct call_record record = ledger->view.calls[call];
    const Elf64_Sym *symbol = *slot_of(exports, record.function);
    if (!symbol ||
        !symbol_covers(symbol->st_value, symbol->st_size, record.address, record.function))
        return;
    const char *names = dynamic_table(loaded, DT_STRTAB);
    uint32_t text = texts_intern(&heap->texts, ledger, names + symbol->st_name);
    if (!text || ledger_next(ledger, SECTION_EXPORTS, 1) < 0) return;
    ledger->view.exports[count] = (struct export_record){call, text};
    ledger_commit(ledger, SECTION_EXPORTS, 1);
}
