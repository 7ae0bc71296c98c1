#include "preload/loader/extents.h"

#include "preload/loader/dynamic.h"
#include "tagger/base/os.h"

enum { LISTED_MAX = 4096 };

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    unsigned long long flags;
    void *map_start, *map_end;
    struct link_map *link_map;
    void *eh_frame;
    unsigned long long reserved[7];
};

static LASTING int (*find_object)(void *address, struct found_object *found);

static struct listed {
    _Atomic bool loaded; /* released after the extent is written */
    struct extent extent;
} listed[LISTED_MAX];
static _Atomic size_t listed_count;
static bool following;

static struct extent measure(struct link_map *module) {
    struct extent extent = {.module = module, .start = UINTPTR_MAX};
    struct segments segments = dynamic_segments_unaided(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++) {
        uintptr_t start = module->l_addr + row->p_vaddr;
        if (row->p_type == PT_GNU_EH_FRAME) extent.frame_index = (const void *)start;
        if (row->p_type != PT_LOAD) continue;
        if (page_of(start) < extent.start) extent.start = page_of(start);
        if (start + row->p_memsz > extent.end) extent.end = start + row->p_memsz;
    }
    return extent;
}

static bool holds(const struct extent *extent, const void *address) {
    return extent->start <= (uintptr_t)address && (uintptr_t)address < extent->end;
}

static void add_to_list(struct link_map *module) {
    size_t slot = listed_count;
    for (size_t i = 0; i < listed_count; i++) {
        if (!listed[i].loaded)
            slot = i;
        else if (listed[i].extent.module == module)
            return;
    }
    if (slot == LISTED_MAX) return;
    listed[slot].extent = measure(module);
    STORE_RELEASE(listed[slot].loaded, true);
    if (slot == listed_count) STORE_RELEASE(listed_count, slot + 1);
}

static void list_loaded(void) {
    for (size_t i = 0; i < listed_count; i++)
        if (!dynamic_is_loaded(listed[i].extent.module)) STORE_RELEASE(listed[i].loaded, false);
    for (struct link_map *module = dynamic_executable(); module; module = module->l_next)
        add_to_list(module);
}

void extents_open(void) {
    find_object = dynamic_next("_dl_find_object");
    /* The program's first modules are never unloaded. */
    if (!find_object) list_loaded();
}

void extents_follow_loader(void) {
    following = true;
    if (!find_object) list_loaded();
}

static bool find_by_own_list(const void *address, struct extent *extent) {
    for (size_t i = 0, count = LOAD_ACQUIRE(listed_count); i < count; i++) {
        if (!LOAD_ACQUIRE(listed[i].loaded) || !holds(&listed[i].extent, address)) continue;
        /* The slot may have gone to another module meanwhile. */
        *extent = listed[i].extent;
        if (holds(extent, address)) return true;
    }
    if (following || !os_single_threaded()) return false;
    for (struct link_map *module = dynamic_executable(); module; module = module->l_next) {
        *extent = measure(module);
        if (holds(extent, address)) return true;
    }
    return false;
}

bool extents_find(const void *address, struct extent *extent) {
    if (!find_object) return find_by_own_list(address, extent);
    /* Success is 0, but 1 during relocation in a glibc from before July 2023 (its bug 30515). */
    struct found_object found;
    if (find_object((void *)address, &found) < 0) return false;
    *extent = (struct extent){found.link_map, (uintptr_t)found.map_start, (uintptr_t)found.map_end,
                              found.eh_frame};
    return true;
}
