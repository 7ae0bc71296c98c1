#include "report/symbols/symbol_table.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "report/base/names.h"

static void add(struct symbol_table *table, const GElf_Sym *symbol, const char *name,
                bool in_file) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC) return;
    if (!name || !*name || !symbol->st_size || symbol->st_shndx == SHN_UNDEF) return;
    *array_add(table) = (struct symbol){.start = symbol->st_value,
                                        .end = symbol->st_value + symbol->st_size,
                                        .name = name,
                                        .local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
                                        .in_file = in_file};
}

/* True if the file has a .symtab. */
static bool add_own_symbols(struct symbol_table *table, Elf *elf) {
    bool has_symtab = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header)) continue;
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
        has_symtab |= header.sh_type == SHT_SYMTAB;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            add(table, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name), true);
    }
    return has_symtab;
}

/* From a separate debug file, or from .gnu_debugdata. */
static void add_debug_symbols(struct symbol_table *table, Dwfl_Module *module) {
    int count = dwfl_module_getsymtab(module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        const char *name = dwfl_module_getsym(module, i, &symbol, NULL);
        if (name) add(table, &symbol, name, false);
    }
}

static int by_start(const void *a, const void *b) {
    return ORDER(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

void symbol_table_load(struct symbol_table *table, Dwfl_Module *module) {
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    if (!elf || !add_own_symbols(table, elf)) add_debug_symbols(table, module);
    array_sort(table, by_start);
    uint64_t reach = 0;
    array_each (symbol, table) {
        if (symbol->end > reach) reach = symbol->end;
        symbol->reach = reach;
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

const struct symbol *symbol_table_next(const struct symbol_table *table, uint64_t address,
                                       const struct symbol *previous) {
    size_t at = previous ? (size_t)(previous - table->rows) : count_starting_by(table, address);
    for (; at && table->rows[at - 1].reach > address; at--)
        if (table->rows[at - 1].end > address) return &table->rows[at - 1];
    return NULL;
}

/* Of aliases, `strdup` is better known than `__strdup` or `__GI___strdup`. */
static bool is_better(const struct symbol *a, const struct symbol *b) {
    int order = ORDER(b->start, a->start);
    if (!order) order = ORDER(a->local, b->local);
    if (!order) order = ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order) order = ORDER(strlen(a->name), strlen(b->name));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

const char *symbol_table_name(const struct symbol_table *table, uint64_t address) {
    const struct symbol *best = NULL;
    for (const struct symbol *next = NULL; (next = symbol_table_next(table, address, next));)
        if (!best || is_better(next, best)) best = next;
    return best ? best->name : NULL;
}

const char *symbol_readable(const char *symbol) {
    static const char *const suffixes[] = {"@",           ".part.",     ".isra.", ".cold",
                                           ".constprop.", ".lto_priv.", ".llvm.", ".localalias"};
    char *bare = xstrdup(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(bare, suffixes[i]);
        if (suffix && suffix != bare) *suffix = '\0';
    }
    char *demangled = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    const char *name = name_of(demangled ? demangled : bare);
    free(demangled);
    free(bare);
    return name;
}
