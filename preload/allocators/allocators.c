#include "preload/allocators/allocators.h"

#include "preload/allocators/calls.h"
#include "preload/allocators/shortfall.h"
#include "preload/allocators/signs.h"
#include "preload/hooks/code.h"
#include "preload/hooks/hooks.h"
#include "preload/hooks/patch.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/symbols.h"
#include "preload/state/cold.h"
#include "tagger/base/text.h"
#include "tagger/elf/debug_file.h"

enum {
    HOLDERS_MAX = 256,
    SMALL_TABLE_BYTES =
        64 << 10, /* of symbols, which take less to search than a process to start */
};

/* A module that holds an allocator. The cold stack's lock guards all changes. */
static struct holder {
    const struct link_map *_Atomic module; /* NULL for a free slot; released after the mappers */
    bool is_only_allocator;
    struct code_range mappers[MAPPERS_MAX];
    size_t mapper_count;
    struct patches patches;
    struct diversion *diversions;
    char name[NAME_MAX_BYTES + 1];
    struct shortfall shortfall;
} holders[HOLDERS_MAX];

static _Atomic size_t holder_count;
static const struct link_map *bypasser;  /* whose malloc is not counted */
static const struct link_map *last_seen; /* of the first modules, which are never unloaded */
static bool malloc_is_hooked;

#define DIVERSIONS_BYTES whole_pages(FUNCTIONS_MAX * sizeof(struct diversion))

static struct holder *holder_of(const struct link_map *module) {
    for (size_t i = 0, count = LOAD_ACQUIRE(holder_count); i < count; i++)
        if (LOAD_ACQUIRE(holders[i].module) == module) return &holders[i];
    return NULL;
}

bool allocators_own_code(uintptr_t return_address) {
    const struct link_map *module =
        LOAD_RELAXED(holder_count) ? dynamic_module_at((void *)return_address) : NULL;
    const struct holder *holder = module ? holder_of(module) : NULL;
    if (!holder) return false;
    for (size_t i = 0; i < holder->mapper_count; i++)
        if (return_address - module->l_addr - holder->mappers[i].start < holder->mappers[i].size)
            return true;
    return holder->is_only_allocator || self.in_new;
}

static void record_limits(const struct holder *holder) {
    if (*holder->shortfall.text)
        profiler_limit(holder->shortfall.limit, holder->name, holder->shortfall.text);
    /* tcmalloc has one, which goes straight to the kernel. */
    if (dynamic_module_at(dynamic_first("mmap")) == holder->module)
        profiler_limit(LIMIT_OWN_MMAP, holder->name,
                       "it defines an mmap of its own ahead of heaptag's, so the program's "
                       "mappings are not counted");
}

/* A function of a known family reaches libc, so no caller can count on its sparing a register. */
static void divert(struct holder *holder, const struct link_map *module, const struct image *image,
                   struct findings *found, unsigned families) {
    holder->diversions = os_map(DIVERSIONS_BYTES);
    for (size_t i = 0; i < found->count; i++) {
        const struct allocator_function *function = function_of_plan(&found->plans[i]);
        uintptr_t visitor = found->heap_visitor ? module->l_addr + found->heap_visitor : 0;
        if (!holder->diversions)
            found->plans[i].refusal = REFUSED_NO_ROOM;
        else
            holder->diversions[i] = (struct diversion){
                .handler = families ? handler_for(function) : NULL,
                .details = {[DETAIL_FUNCTION] = function, [DETAIL_HEAP_VISITOR] = (void *)visitor}};
    }
    if (!holder->diversions) return;
    profiler.heap.blocks.coarse_from = COARSE_FROM_PACKED;
    next.has_company |= module != next.module;
    holder->patches = patches_divert(module, image, found->plans, holder->diversions, found->count);
    const void *first_malloc = dynamic_first("malloc");
    for (size_t i = 0; i < found->count; i++) {
        if (found->plans[i].refusal) continue;
        const void *function = (void *)(module->l_addr + found->plans[i].function.start);
        malloc_is_hooked |= function == first_malloc;
        next_avoid_patch(function, holder->diversions[i].route.original);
    }
}

/* NULL, with a limit, if there is no room. */
static struct holder *new_holder(const struct link_map *module, const char *name) {
    struct holder *holder = holder_of(NULL);
    if (!holder && holder_count < HOLDERS_MAX) holder = &holders[holder_count++];
    if (!holder) {
        profiler_limit(LIMIT_ALLOCATOR_UNSEEN, name, "there was no room to hook its allocator");
        return NULL;
    }
    *holder = (struct holder){.is_only_allocator = signs_of_own_library(module)};
    text_copy(holder->name, sizeof holder->name, name);
    return holder;
}

static void publish(struct holder *holder, const struct link_map *module) {
    STORE_RELEASE(holder->module, module);
    record_limits(holder);
}

static void hook_file(const struct link_map *module, const struct module_record *facts,
                      const struct image *image, unsigned families, bool is_expected) {
    struct image debug = {0};
    bool has_symbols = image_section(image, ".symtab");
    /* A shared allocator exports all that a program can call. */
    if (!has_symbols && (families || is_expected) && !signs_of_own_library(module))
        debug = debug_symbols_open(image, facts->path, profiler.debug_folders);
    struct findings *found = search_module(module, image, &debug, families);
    struct holder *holder = families || found->count ? new_holder(module, facts->name) : NULL;
    if (holder) {
        if (found->count) divert(holder, module, image, found, families);
        shortfall_of(&holder->shortfall, module, image, found, families,
                     has_symbols || debug.file.size);
        memcpy(holder->mappers, found->mappers, sizeof holder->mappers);
        holder->mapper_count = found->mapper_count;
        publish(holder, module);
    }
    os_unmap_file(debug.file);
}

/* Without its file, only the loaded constants can show a family. */
static void note_unread(const struct link_map *module, const char *name, bool is_certain) {
    struct segments segments = dynamic_segments(module);
    for (const Elf64_Phdr *row = segments.rows; row < segments.rows + segments.count; row++) {
        struct image loaded = {.file = {(void *)(module->l_addr + row->p_vaddr), row->p_filesz}};
        if (!is_certain && row->p_type == PT_LOAD && (row->p_flags & (PF_R | PF_W)) == PF_R)
            is_certain = signs_of_families(module, &loaded);
    }
    struct holder *holder = is_certain ? new_holder(module, name) : NULL;
    if (!holder) return;
    holder->shortfall = (struct shortfall){
        LIMIT_ALLOCATOR_UNSEEN,
        "its file is gone, changed or out of reach, so the allocator in it could not be hooked"};
    publish(holder, module);
}

void allocators_attach(const struct link_map *module) {
    if (module == dynamic_own_module() || module == dynamic_libc() || holder_of(module)) return;
    bool has_signs = signs_suggest_allocator(module);
    bool has_prefix = signs_of_prefix(module);
    bool is_expected =
        has_prefix || module == next.module || rules_have(&profiler.rules, RULE_ALLOCATOR);
    bool is_program = module == dynamic_executable();
    if (!(has_signs || is_expected || is_program) || !symbols_have_file(module) ||
        dynamic_is_loader(module))
        return;
    struct module_record facts;
    struct image image;
    symbols_identify(module, &facts);
    if (symbols_open_file(module, &facts, &image)) {
        /* The wrappers see all of a shared jemalloc. */
        if ((has_signs || has_prefix) && (module != next.module || has_prefix))
            note_unread(module, facts.name, has_prefix);
        return;
    }
    unsigned families = has_signs ? signs_of_families(module, &image) : 0;
    size_t table_bytes = image_section_bytes(&image, ".symtab").size;
    if (families || is_expected || (is_program && table_bytes && table_bytes <= SMALL_TABLE_BYTES))
        hook_file(module, &facts, &image, families, is_expected);
    os_unmap_file(image.file);
}

static void attach_from(void *first) {
    for (const struct link_map *module = first; module; module = module->l_next)
        allocators_attach(module);
}

static void attach_first(void *unused __attribute__((unused))) {
    code_may_be_running = !os_single_threaded() || profiler.attached;
    attach_from(last_seen ? last_seen->l_next : dynamic_executable());
    code_may_be_running = false;
    for (last_seen = dynamic_executable(); last_seen->l_next;) last_seen = last_seen->l_next;
}

static void detach_gone(void *unused __attribute__((unused))) {
    for (struct holder *holder = holders; holder < holders + holder_count; holder++) {
        if (!holder->module || dynamic_is_loaded(holder->module)) continue;
        holder->module = NULL;
        patches_detach(holder->patches);
        if (holder->diversions) os_unmap(holder->diversions, DIVERSIONS_BYTES);
    }
}

static void follow_loader(enum loader_event event, const struct link_map *first_new) {
    if (event == LOADER_ADDED) cold_run_own(attach_from, (void *)first_new);
    if (event == LOADER_DELETED && holder_count) cold_run_own(detach_gone, NULL);
}

LOADER_LISTENER(follow_loader);

static void note_bypass(void) {
    if (!bypasser) return;
    const struct holder *holder = holder_of(bypasser);
    profiler_limit(LIMIT_OWN_ALLOCATOR,
                   *bypasser->l_name ? base_name(bypasser->l_name) : profiler.identity.program,
                   holder ? "it defines a malloc of its own ahead of heaptag's, so its heap is not "
                            "counted"
                          : "it defines a malloc of its own ahead of heaptag's, so its heap is not "
                            "counted; the rule `allocator \"\"` hooks it");
}

void allocators_open(void) {
    cold_run(&cold_stack, attach_first, NULL);
    if (!malloc_is_hooked && next_is_bypassed()) bypasser = next_first_definer();
    note_bypass();
}

void allocators_after_fork(void) {
    for (const struct holder *holder = holders; holder < holders + holder_count; holder++)
        if (holder->module) record_limits(holder);
    note_bypass();
    calls_after_fork();
}

const struct link_map *allocators_of_malloc(void) {
    const struct link_map *first = next_first_definer();
    return signs_suggest_allocator(first) ? first : next.module;
}

typedef void constructor(int argc, char **argv, char **environment);
static constructor *libcs_last;

static void after_libc(int argc, char **argv, char **environment) {
    libcs_last(argc, argv, environment);
    int saved_errno = errno;
    if (profiler_ready()) cold_run_own(attach_first, NULL);
    errno = saved_errno;
}

/* A preloaded library's constructor runs after all the others, and libc's before them. */
void allocators_look_ahead(void) {
    const struct link_map *module = dynamic_executable();
    while (module && !signs_suggest_allocator(module)) module = module->l_next;
    constructor **constructors = dynamic_table(dynamic_libc(), DT_INIT_ARRAY);
    size_t count = dynamic_number(dynamic_libc(), DT_INIT_ARRAYSZ) / sizeof *constructors;
    if (!module || !count) return;
    libcs_last = constructors[count - 1];
    dynamic_patch(dynamic_libc(), &constructors[count - 1], (uintptr_t)after_libc);
}
