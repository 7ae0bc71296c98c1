/* A scan's holders by name, and their chains by site. A scan knows stacks, of which many have one
 * site, so the chains are merged and their repeats folded again here. */
#include <string.h>

#include "report/answers/leaks/leaks.h"
#include "report/query/sites.h"
#include "report/symbols/binary.h"
#include "report/symbols/symbol_table.h"

/* A path ends where no step keeps this fraction of what its holder does. */
enum { PATH_FRACTION = 10 };

static const struct place *site_at(struct profile *profile, uint32_t node) {
    return site_of(profile->sites, node < profile->stacks.nodes.count ? node : 0);
}

/* A scan knows a file by the kernel's path, with symbolic links followed. The trace has the name
 * that sites go by, if the module is on any stack. */
static const struct module *module_of(const struct profile *profile, const struct scan_root *root) {
    array_each (module, &profile->stacks.modules)
        if (module->path == root->module.path ||
            (*root->module.build_id && module->build_id == root->module.build_id))
            return module;
    return &root->module;
}

static const char *variable_name(const struct profile *profile, const struct scan_root *root) {
    bool is_word = root->kind == ROOT_WORD;
    const char *module = module_of(profile, root)->name;
    if (!root->name)
        return is_word ? name_printf("%s+0x%llx", module, (unsigned long long)root->word)
                       : name_printf("%s's data", module);
    const char *name = symbol_readable(root->name), *abi_tag = strstr(name, "[abi:");
    if (abi_tag && ends_with(name, "]")) name = name_printf("%.*s", (int)(abi_tag - name), name);
    return is_word && root->word > root->start
               ? name_printf("%s+%llu", name, (unsigned long long)(root->word - root->start))
               : name;
}

static const char *root_name(struct profile *profile, const struct scan_root *root) {
    static const char *const plain[ROOT_KIND_COUNT] = {
        [ROOT_EPOLL] = "epoll's event data",
        [ROOT_STREAMS] = "streams that are still open",
        [ROOT_ANONYMOUS] = "other memory",
        [ROOT_RUNTIME] = "the runtime's variables",
        [ROOT_COLLECTOR] = "Python's list of containers",
        [ROOT_UNCOUNTED] = "blocks that heaptag doesn't know"};
    if (root->kind == ROOT_VARIABLE || root->kind == ROOT_WORD) return variable_name(profile, root);
    if (root->kind == ROOT_STACK || root->kind == ROOT_THREAD_LOCAL)
        return name_printf("thread %s's %s", root->name ?: "",
                           root->kind == ROOT_STACK ? "stack" : "thread-local storage");
    if (root->kind == ROOT_MAPPING)
        return name_printf("memory mapped by %s",
                           root->node ? site_at(profile, root->node)->function : "its parent");
    return name_of(plain[root->kind]);
}

static const char *field_name(struct profile *profile, const struct scan_root *root) {
    if (root->kind != ROOT_WORD || !*root->module.build_id) return NULL;
    struct binary *binary = binary_acquire(&root->module, &profile->trace, &(struct limit){0});
    const char *field = binary ? binary_field(binary, root->word) : NULL;
    binary_release(binary);
    return field;
}

static const char *joined(const char *const names[2], const struct scan_branch *branch) {
    if (branch->root_count < 2) return names[0];
    bool swapped =
        (ORDER(!branch->roots[0].name, !branch->roots[1].name) ?: strcmp(names[0], names[1])) > 0;
    return name_printf("%s, %s%s" SHARED_MARK, names[swapped], names[!swapped],
                       branch->more_roots ? " and others" : "");
}

static uint32_t holder_for(struct leaks *leaks, struct profile *profile,
                           const struct scan_branch *branch) {
    const char *names[2] = {name_of("(smaller holders)")}, *fields[2] = {names[0]};
    for (unsigned i = 0; i < branch->root_count; i++) {
        names[i] = root_name(profile, &branch->roots[i]);
        fields[i] = field_name(profile, &branch->roots[i]) ?: names[i];
    }
    const char *name = joined(names, branch), *field = joined(fields, branch);
    struct keeper *keeper =
        array_keyed(&leaks->keepers, &leaks->keeper_index, key_join(0, (uintptr_t)name));
    /* A variable and its first word have one name, but only the word has a field. */
    keeper->field = field != name && (!keeper->name || keeper->field == field) ? field : NULL;
    keeper->name = name;
    keeper->shared = branch->root_count > 1;
    keeper->is_variable = branch->root_count == 1 && branch->roots[0].kind <= ROOT_WORD;
    return (uint32_t)(keeper - leaks->keepers.rows);
}

static uint32_t step_for(struct leaks *leaks, uint32_t parent, const struct place *site) {
    uint64_t key = place_key(site, true);
    for (uint32_t at = parent; leaks->keepers.rows[at].site;
         at = leaks->keepers.rows[at].parent - 1)
        if (place_key(leaks->keepers.rows[at].site, true) == key) return at;
    struct keeper *keeper =
        array_keyed(&leaks->keepers, &leaks->keeper_index, key_join(key_join(1, parent), key));
    keeper->parent = parent + 1;
    keeper->site = site;
    return (uint32_t)(keeper - leaks->keepers.rows);
}

/* What Python made for itself before any script ran says nothing of the chain that runs through it.
 */
static bool is_interpreters_own(const struct profile *profile, const struct place *site) {
    array_each (module, &profile->stacks.modules)
        if (module->interprets && module->name == site->module) return !site->interpreted;
    return false;
}

static void add_upwards(struct leaks *leaks, uint32_t index, struct portion portion, int sign,
                        bool earlier) {
    for (uint32_t at = index + 1; at; at = leaks->keepers.rows[at - 1].parent) {
        struct keeper *keeper = &leaks->keepers.rows[at - 1];
        portion_add(earlier ? &keeper->before : &keeper->kept, portion, sign);
    }
}

/* What a branch keeps is moved from where its parent went to where it goes itself. All that is held
 * starts with the holders that were too small to be written. */
void leaks_add_holders(struct leaks *leaks, struct profile *profile, const struct scan *scan,
                       bool earlier) {
    profile_need_stacks(profile);
    uint32_t *keepers = xcalloc(scan->branches.count + 1, sizeof *keepers);
    keepers[0] = holder_for(leaks, profile, &(struct scan_branch){0});
    array_each (cell, &scan->cells)
        add_upwards(leaks, keepers[0], cell->of[FOUND_HELD], 1, earlier);
    for (size_t i = 0; i < scan->branches.count; i++) {
        const struct scan_branch *branch = &scan->branches.rows[i];
        uint32_t above = keepers[branch->parent];
        const struct place *site = site_at(profile, branch->node);
        if (!branch->parent)
            keepers[i + 1] = holder_for(leaks, profile, branch);
        else
            keepers[i + 1] =
                is_interpreters_own(profile, site) ? above : step_for(leaks, above, site);
        add_upwards(leaks, above, branch->kept, -1, earlier);
        add_upwards(leaks, keepers[i + 1], branch->kept, 1, earlier);
    }
    free(keepers);
}

static int largest_first(const void *left, const void *right, void *context) {
    const struct keeper *keepers = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER(keepers[b].kept.bytes, keepers[a].kept.bytes) ?: ORDER(a, b);
}

void leaks_order_holders(struct leaks *leaks) {
    index_array order = {0};
    for (uint32_t i = 0; i < leaks->keepers.count; i++)
        if (leaks->keepers.rows[i].kept.blocks || leaks->keepers.rows[i].before.blocks)
            *array_add(&order) = i;
    if (order.count)
        qsort_r(order.rows, order.count, sizeof *order.rows, largest_first, leaks->keepers.rows);
    array_each (index, &order) {
        uint32_t parent = leaks->keepers.rows[*index].parent;
        *(parent ? array_add(&leaks->keepers.rows[parent - 1].children)
                 : array_add(&leaks->holders)) = *index;
    }
    free(order.rows);
}

const struct keeper *keeper_next(const struct leaks *leaks, const struct keeper *holder,
                                 const struct keeper *step) {
    const struct keeper *next =
        step->children.count ? &leaks->keepers.rows[step->children.rows[0]] : NULL;
    return next && (step == holder || next->kept.bytes >= holder->kept.bytes / PATH_FRACTION)
               ? next
               : NULL;
}
