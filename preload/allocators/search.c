#include "preload/allocators/search.h"

#include "preload/allocators/signs.h"
#include "preload/hooks/notes.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/next.h"
#include "preload/state/profiler.h"
#include "tagger/base/text.h"
#include "tagger/patching/plan.h"

#include <string.h>

enum { PREFIXES_MAX = RULES_MAX + 16, NO_RULE = -1 };

/* Allocators define these so that libc's own calls reach them. */
static const char libc_prefix[] = "__libc_";

struct prefix {
    const char *text;
    size_t length;
    unsigned vocabularies;
    int rule;
    bool is_sure; /* else it is an allocator's only if it has both of these: */
    bool has_malloc, has_free;
};

static struct search {
    const struct link_map *module;
    unsigned families;
    bool trusts_wrappers; /* nothing in the module calls a wrapped function but the allocator */
    size_t prefix_count;
    struct prefix prefixes[PREFIXES_MAX];
    struct findings found;
} search;

static bool has_family(enum family family) {
    return search.families & 1U << family;
}

static bool ends_with(const char *text, size_t length, const char *end) {
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

static void add_prefix(const char *text, size_t length, bool is_sure, int rule) {
    if (search.prefix_count == PREFIXES_MAX) return;
    unsigned more = !length                          ? NAMES_OPERATORS
                    : ends_with(text, length, "mi_") ? NAMES_MIMALLOC
                    : ends_with(text, length, "tc_") ? NAMES_TCMALLOC
                                                     : 0;
    search.prefixes[search.prefix_count++] =
        (struct prefix){text, length, NAMES_STANDARD | more, rule, .is_sure = is_sure};
}

static void add_usual_prefix(const char *text, bool is_sure) {
    add_prefix(text, strlen(text), is_sure, NO_RULE);
}

/* The rest of a name that has the prefix, or NULL. */
static const char *after(const struct prefix *prefix, const char *name) {
    return !prefix->length ||
                   (*name == *prefix->text && strncmp(name, prefix->text, prefix->length) == 0)
               ? name + prefix->length
               : NULL;
}

/* jemalloc is built with any prefix that its builder likes, and nothing else has this function. */
static void learn_prefixes(void *unused __attribute__((unused)), struct function_symbol function) {
    size_t length = has_family(FAMILY_JEMALLOC) ? strlen(function.name) : 0;
    if (ends_with(function.name, length, "mallocx") || ends_with(function.name, length, "mallctl"))
        add_prefix(function.name, length - strlen("mallocx"), true, NO_RULE);
    for (size_t i = 0; i < search.prefix_count; i++) {
        struct prefix *prefix = &search.prefixes[i];
        const char *rest = after(prefix, function.name);
        prefix->has_malloc |= rest && strcmp(rest, "malloc") == 0;
        prefix->has_free |= rest && strcmp(rest, "free") == 0;
    }
}

static void add_function(struct function_symbol symbol, const struct allocator_function *function) {
    struct findings *found = &search.found;
    for (size_t i = 0; i < found->count; i++) {
        struct plan *alias = &found->plans[i];
        if (alias->function.start != symbol.start) continue;
        /* Of a malloc that is an operator new too, the operator's needs decide. */
        if (function->action == ACTION_NEW) alias->wanted_for = (uintptr_t)function;
        return;
    }
    found->is_cut |= found->count == FUNCTIONS_MAX;
    if (found->is_cut) return;
    found->plans[found->count++] = (struct plan){
        .function = symbol, .wanted_for = (uintptr_t)function, .is_only_watched = true};
}

static bool matches_any(const char *name, const char *const *globs) {
    while (*globs && !glob_matches(*globs, name)) globs++;
    return *globs != NULL;
}

static void notice_insides(struct function_symbol symbol) {
    static const char *const slow_paths[] = {"*je_malloc_default", "*_mi_malloc_generic",
                                             "_ZN8tcmalloc24allocate_full_malloc_oomEm", NULL};
    static const char *const mappers[] = {
        "*je_pages_*", "os_pages_*", "pages_map*",  "pages_commit*",           "pages_purge*",
        "*mi_os_*",    "*mi_prim_*", "*unix_mmap*", "_ZN*SysAllocator5Alloc*", NULL};
    static const char *const clues[] = {"pages_", "mi_", "malloc_", "unix_mmap", "SysAllocator"};
    bool is_candidate = false;
    for (size_t i = 0; i < sizeof clues / sizeof *clues; i++)
        is_candidate |= strstr(symbol.name, clues[i]) != NULL;
    if (!is_candidate) return;
    struct findings *found = &search.found;
    /* The wrappers leave the gate open for its operators. */
    if (search.module != next.module && matches_any(symbol.name, slow_paths))
        add_function(symbol, &inner_function);
    if (found->mapper_count < MAPPERS_MAX && matches_any(symbol.name, mappers))
        found->mappers[found->mapper_count++] = (struct code_range){symbol.start, symbol.size};
}

/* The compiler may rename a function, or make copies and parts that take other arguments. */
static bool is_whole(const char *name) {
    const char *suffix = strchr(name, '.');
    return !suffix || ((glob_matches(".lto_priv.*", suffix) || glob_matches(".llvm.*", suffix)) &&
                       !plan_is_cold_half(name));
}

static void consider(void *unused __attribute__((unused)), struct function_symbol symbol) {
    struct findings *found = &search.found;
    if (search.families) notice_insides(symbol);
    for (size_t i = 0; i < search.prefix_count; i++) {
        const struct prefix *prefix = &search.prefixes[i];
        const char *rest = after(prefix, symbol.name);
        if (!rest) continue;
        if (prefix->vocabularies & NAMES_MIMALLOC && strcmp(rest, "heap_visit_blocks") == 0)
            found->heap_visitor = symbol.start;
        /* Operators that come without a malloc are the program's own, and built on something. */
        unsigned barred = prefix->has_malloc ? 0 : NAMES_OPERATORS;
        const struct allocator_function *function =
            function_named(rest, prefix->vocabularies & ~barred);
        if (!function) continue;
        if (prefix->rule != NO_RULE) notes_match_rule(prefix->rule);
        found->has_own_names |=
            (prefix->length && prefix->text != libc_prefix) || strcmp(rest, "mallocx") == 0;
        if (!is_whole(rest)) {
            if (strstr(rest, ".constprop") || strstr(rest, ".isra")) found->cloned = symbol.name;
        } else if (search.trusts_wrappers &&
                   next_is(symbol.name, (void *)(search.module->l_addr + symbol.start))) {
            found->is_wrapped = true;
        } else {
            add_function(symbol, function);
        }
    }
}

struct findings *search_module(const struct link_map *module, const struct image *image,
                               const struct image *debug, unsigned families) {
    search.module = module;
    search.families = families;
    search.trusts_wrappers = !families || signs_of_own_library(module);
    search.prefix_count = 0;
    memset(&search.found, 0, offsetof(struct findings, plans));
    for (unsigned i = 0; i < profiler.rules.count; i++) {
        const struct rule *rule = &profiler.rules.rows[i];
        if (rule->kind == RULE_ALLOCATOR) add_prefix(rule->glob, strlen(rule->glob), true, (int)i);
    }
    if (families || module == next.module) add_usual_prefix("", true);
    if (families) add_usual_prefix(libc_prefix, true);
    add_usual_prefix("je_", has_family(FAMILY_JEMALLOC));
    add_usual_prefix("_rjem_", has_family(FAMILY_JEMALLOC));
    add_usual_prefix("tc_", has_family(FAMILY_TCMALLOC));
    if (has_family(FAMILY_MIMALLOC) || !dynamic_symbol(module, "PyMem_SetAllocator"))
        add_usual_prefix("mi_", has_family(FAMILY_MIMALLOC));
    image_each_function(image, learn_prefixes, NULL);
    image_each_function(debug, learn_prefixes, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < search.prefix_count; i++) {
        struct prefix prefix = search.prefixes[i];
        if (prefix.is_sure || (prefix.has_malloc && prefix.has_free))
            search.prefixes[kept++] = prefix;
    }
    search.prefix_count = kept;
    if (!kept) return &search.found;
    image_each_function(image, consider, NULL);
    image_each_function(debug, consider, NULL);
    plans_sort(search.found.plans, search.found.count);
    return &search.found;
}
