#include "preload/unwind/modules.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/extents.h"
#include "preload/loader/next.h"
#include "preload/loader/symbols.h"
#include "preload/state/cold.h"
#include "preload/state/marks.h"
#include "preload/state/profiler.h"
#include "preload/unwind/exports.h"
#include "preload/unwind/steps.h"
#include "preload/unwind/unindexed.h"

#include <string.h>

/* A function that a rule matches. */
struct match {
    uint64_t start;
    uint64_t size;
    int rule;
};

struct module {
    const struct link_map *_Atomic loaded; /* NULL for a free slot */
    uintptr_t start;
    uintptr_t end;
    _Atomic uint16_t id;
    struct region matches;
    size_t match_count;
    struct exports exports;
    struct module_record facts;
};

static struct region table = {.capacity = MODULES_MAX * sizeof(struct module)};
static _Atomic size_t count;
static struct module_listener listener;

void modules_tell(struct module_listener given) {
    listener = given;
}

static struct module *module_at(size_t index) {
    return (struct module *)table.start + index;
}

static struct module *find(const void *loaded) {
    for (size_t i = LOAD_ACQUIRE(count); i-- > 0;)
        if (LOAD_RELAXED(module_at(i)->loaded) == loaded) return module_at(i);
    return NULL;
}

/* Whether the module allocates on behalf of its callers, and so is never a call site. */
static bool is_runtime(const struct link_map *loaded, const char *name) {
    static const char *const names[] = {"libc",      "libpthread", "libdl",
                                        "libstdc++", "libgcc_s",   "libc++",
                                        "libc++abi", LOADER_NAME,  "libmimalloc"};
    for (size_t i = 0; *loaded->l_name && i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0) return true;
    /* Allocators and interposers, in front of heaptag or behind it. */
    return *loaded->l_name && (loaded == next.module || dynamic_symbol(loaded, "malloc"));
}

static void match_function(void *context, const char *name, const Elf64_Sym *symbol) {
    struct module *module = context;
    struct spellings spellings;
    spellings_of_symbol(&spellings, name);
    for (int rule = 0;
         (rule = rules_find(&profiler.rules, RULE_TAG_FUNCTION, &spellings, rule)) >= 0; rule++) {
        if (!region_reach(&module->matches, (module->match_count + 1) * sizeof(struct match))) {
            profiler_limit(LIMIT_SYMBOLS_UNREAD, module->facts.name,
                           "there was no memory for all that function rules match in it");
            return;
        }
        ((struct match *)module->matches.start)[module->match_count++] =
            (struct match){symbol->st_value, symbol->st_size, rule};
    }
}

static struct module *learn(const struct link_map *loaded) {
    struct module *module = find(loaded);
    struct extent extent;
    if (module || !extents_find(loaded->l_ld, &extent)) return module;
    module = find(NULL);
    if (!module) {
        if (!region_reach(&table, (count + 1) * sizeof *module)) return NULL;
        module = module_at(count);
        module->matches = REGION(256 << 20);
        count++;
    }
    module->start = extent.start;
    module->end = extent.end;
    module->id = 0;
    module->match_count = 0;
    symbols_identify(loaded, &module->facts);
    symbols_fingerprint(loaded, &module->facts);
    exports_open(&module->exports, loaded, module->facts.path);
    module->facts.runtime = is_runtime(loaded, module->facts.name);
    if (rules_have(&profiler.rules, RULE_TAG_FUNCTION) &&
        symbols_each(loaded, &module->facts, match_function, module))
        profiler_limit(LIMIT_SYMBOLS_UNREAD, module->facts.name,
                       "its file is gone, changed or out of reach, so function rules see only its "
                       "exports");
    blockmap_watch(&profiler.heap.blocks, (uintptr_t)loaded);
    if (profiler.heap.sample_bytes) sampled_change_mark(loaded, 1);
    STORE_RELEASE(module->loaded, loaded);
    listener.met(loaded);
    return module;
}

static uint16_t rule_tag_at(const struct module *module, uint64_t address, uint64_t function) {
    const struct match *matches = (const struct match *)module->matches.start;
    int first = RULES_MAX;
    for (size_t i = 0; i < module->match_count; i++) {
        if (!symbol_covers(matches[i].start, matches[i].size, address, function)) continue;
        stacks_mark_rule(&profiler.heap, matches[i].rule);
        if (matches[i].rule < first) first = matches[i].rule;
    }
    for (int rule = 0; (rule = rules_find_by_start(&profiler.rules, module->facts.name,
                                                   function ?: address, rule)) >= 0;
         rule++) {
        stacks_mark_rule(&profiler.heap, rule);
        if (rule < first) first = rule;
    }
    return first == RULES_MAX ? TAG_NONE
                              : ledger_tag(&profiler.heap.ledger, profiler.rules.rows[first].tag);
}

static struct module *enter(const struct link_map *loaded) {
    struct module *module = loaded ? learn(loaded) : NULL;
    if (module && !module->id) module->id = stacks_module(&profiler.heap, &module->facts);
    return module;
}

uint16_t modules_meet(const struct link_map *loaded) {
    const struct module *module = enter(loaded);
    return module ? module->id : 0;
}

uint16_t modules_id(const struct link_map *loaded) {
    const struct module *module = find(loaded);
    return module ? module->id : 0;
}

struct call_record modules_describe_call(const struct link_map *loaded, uintptr_t address,
                                         uintptr_t function) {
    /* A JIT's map names its code by address. A walk that strays may bring a word of data here. */
    if (!loaded)
        return (struct call_record){.address = os_can_read(page_of(address)) ? address : 0};
    const struct module *module = enter(loaded);
    if (!module || !module->id) return (struct call_record){0};
    return (struct call_record){
        .address = address - loaded->l_addr,
        .function = function ? function - loaded->l_addr : 0,
        .module = module->id,
        .rule_tag =
            rule_tag_at(module, address - loaded->l_addr, function ? function - loaded->l_addr : 0),
    };
}

void modules_name_call(const struct link_map *loaded, uint32_t call) {
    const struct module *module = loaded && call ? find(loaded) : NULL;
    if (module) exports_name_call(&module->exports, loaded, call);
}

static void learn_ahead(void *unused __attribute__((unused))) {
    bool all = rules_have(&profiler.rules, RULE_TAG_FUNCTION);
    for (const struct link_map *loaded = dynamic_executable(); loaded;
         loaded = all ? loaded->l_next : NULL)
        learn(loaded);
}

void modules_read_ahead(void) {
    cold_run(&cold_stack, learn_ahead, NULL);
}

static void forget(void *argument) {
    struct module *module = argument;
    listener.gone(LOAD_RELAXED(module->loaded));
    unindexed_forget(LOAD_RELAXED(module->loaded));
    exports_close(&module->exports);
    steps_forget(module->start, module->end);
    STORE_RELAXED(module->loaded, NULL);
    profiler_next_generation();
}

void modules_notice_free(const void *block) {
    struct module *module = find(block);
    if (module) cold_run(&cold_stack, forget, module);
}

void modules_after_fork(void) {
    for (size_t i = 0; i < count; i++) module_at(i)->id = 0;
}
