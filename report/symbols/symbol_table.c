#include "report/symbols/symbol_table.h"

#include "report/base/files.h"
#include "tagger/rules/demangle.h"

static void add(void *context, const char *name, const Elf64_Sym *symbol) {
    struct symbol_table *table = context;
    *array_add(table) = (struct symbol){.start = symbol->st_value,
                                        .size = symbol->st_size,
                                        .name = name,
                                        .local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL};
}

static int by_start(const void *a, const void *b) {
    return ORDER(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

/* Whether it holds GNAT's runtime, or calls it. */
static bool is_ada(const struct image *image) {
    static const char mark[] = "\0__gnat_";
    struct span names = image_section_bytes(image, ".dynstr");
    return names.size && memmem(names.bytes, names.size, mark, sizeof mark - 1);
}

void symbol_table_load(struct symbol_table *table, const struct image *images, size_t count) {
    for (size_t i = 0; i < count; i++) {
        image_each_symbol(&images[i], add, table);
        table->is_ada |= is_ada(&images[i]);
    }
    array_sort(table, by_start);
    uint64_t reach = 0;
    array_each (symbol, table) {
        if (symbol->start + symbol->size > reach) reach = symbol->start + symbol->size;
        symbol->reach = reach;
        table->is_ada |= starts_with(symbol->name, "__gnat_");
    }
}

static size_t count_starting_by(const struct symbol_table *table, uint64_t address) {
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->rows[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of aliases, `strdup` is better known than `__strdup` or `__GI___strdup`. */
static bool is_better(const struct symbol *a, const struct symbol *b) {
    int order = ORDER(!a->size, !b->size);
    if (!order) order = ORDER(b->start, a->start);
    if (!order) order = ORDER(a->local, b->local);
    if (!order) order = ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order) order = ORDER(strlen(a->name), strlen(b->name));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

static void add_alias(struct call_naming *naming, const char *name) {
    array_each (alias, &naming->aliases)
        if (*alias == name) return;
    *array_add(&naming->aliases) = name;
}

void symbol_table_name(const struct symbol_table *table, uint64_t address, uint64_t function,
                       struct call_naming *naming) {
    const struct symbol *best = NULL;
    for (size_t at = count_starting_by(table, address); at; at--) {
        const struct symbol *symbol = &table->rows[at - 1];
        if (symbol->reach <= address && (!function || symbol->start < function)) break;
        if (!symbol_covers(symbol->start, symbol->size, address, function)) continue;
        add_alias(naming, name_of(symbol->name));
        if (!best || is_better(symbol, best)) best = symbol;
    }
    struct source_line *line = array_add(&naming->lines);
    if (best) line->symbol = name_of(best->name);
    if (best && table->is_ada) line->function = symbol_in_ada(best->name);
}

static const char *demangled(const char *symbol, enum name_form form, bool or_bare) {
    static struct region memory = {.capacity = 2 * (size_t)DEMANGLED_MAX};
    struct text text = {.region = &memory};
    char *bare = xstrndup(symbol, symbol_bare_length(symbol));
    const char *name = demangle(&text, bare, form) ? text.start : NULL;
    if (name || or_bare) name = name_of(name ?: bare);
    free(bare);
    return name;
}

const char *symbol_readable(const char *symbol) {
    return demangled(symbol, FORM_PRINTED, true);
}

const char *symbol_in_ada(const char *symbol) {
    return demangled(symbol, FORM_ADA, false);
}
