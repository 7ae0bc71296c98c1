#include "preload/unwind/unindexed.h"

#include "preload/loader/symbols.h"

struct opened {
    const struct link_map *module; /* NULL for a free slot */
    struct mapped_file file;       /* empty unless it has such information */
    struct unindexed tables;
};

static struct region slots = {.capacity = MODULES_MAX * sizeof(struct opened)};
static size_t count;

static struct opened *find(const struct link_map *module) {
    for (size_t i = 0; i < count; i++)
        if (((struct opened *)slots.start)[i].module == module)
            return (struct opened *)slots.start + i;
    return NULL;
}

static struct opened *open_module(const struct link_map *module, bool has_index) {
    struct opened *opened = find(NULL);
    if (!opened && !region_reach(&slots, (count + 1) * sizeof *opened)) return NULL;
    if (!opened) opened = (struct opened *)slots.start + count++;
    *opened = (struct opened){.module = module};
    struct module_record facts;
    struct image image;
    symbols_identify(module, &facts);
    if (!symbols_have_file(module) || symbols_open_file(module, &facts, &image)) return opened;
    if (unindexed_open(&opened->tables, &image, !has_index))
        opened->file = image.file;
    else
        os_unmap_file(image.file);
    return opened;
}

const struct lone_entry *unindexed_entry_at(const struct link_map *module, uintptr_t address,
                                            bool has_index) {
    static struct lone_entry entry;
    const struct opened *opened = find(module) ?: open_module(module, has_index);
    return opened && unindexed_find(&opened->tables, address, module->l_addr, &entry) ? &entry
                                                                                      : NULL;
}

void unindexed_forget(const struct link_map *module) {
    struct opened *opened = find(module);
    if (!opened) return;
    unindexed_close(&opened->tables);
    os_unmap_file(opened->file);
    opened->module = NULL;
}
