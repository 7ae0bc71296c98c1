#include "report/symbols/sources.h"

#include <dwarf.h>
#include <stdbool.h>

enum { NESTING_MAX = 256 };

struct extents {
    struct extent *rows;
    size_t count, capacity;
};

/* One range of addresses of a unit or function. */
struct extent {
    uint64_t start, end;
    Dwarf_Die die;
    size_t unit; /* for a unit: its place in `functions` */
};

struct unit_functions {
    struct extents extents;
    bool indexed;
};

struct sources {
    Dwarf_Addr bias;
    struct extents units;
    ARRAY(struct unit_functions) functions;
};

static void add_extents(struct extents *extents, Dwarf_Die *die, size_t unit) {
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        /* The linker leaves the code that it dropped at address 0. */
        if (start && start < end) *array_add(extents) = (struct extent){start, end, *die, unit};
}

static int by_start(const void *a, const void *b) {
    return ORDER(((const struct extent *)a)->start, ((const struct extent *)b)->start);
}

static int against_extent(const void *address, const void *row) {
    const struct extent *extent = row;
    return (*(const uint64_t *)address >= extent->end) -
           (*(const uint64_t *)address < extent->start);
}

static struct extent *find_extent(const struct extents *extents, uint64_t address) {
    if (!extents->count) return NULL;
    return bsearch(&address, extents->rows, extents->count, sizeof *extents->rows, against_extent);
}

struct sources *sources_open(Dwfl_Module *module) {
    struct sources *sources = xcalloc(1, sizeof *sources);
    Dwarf *dwarf = dwfl_module_getdwarf(module, &sources->bias);
    Dwarf_Die die;
    size_t count = 0;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_extents(&sources->units, &die, count++);
    array_sort(&sources->units, by_start);
    array_reach(&sources->functions, count);
    return sources;
}

void sources_close(struct sources *sources) {
    if (!sources) return;
    array_each (functions, &sources->functions) free(functions->extents.rows);
    free(sources->functions.rows);
    free(sources->units.rows);
    free(sources);
}

/* A function may be defined inside a namespace, a class or another function. */
static void index_functions(struct extents *extents, Dwarf_Die *unit) {
    Dwarf_Die path[NESTING_MAX];
    size_t depth = dwarf_child(unit, &path[0]) == 0;
    while (depth) {
        Dwarf_Die *die = &path[depth - 1];
        int tag = dwarf_tag(die);
        if (tag == DW_TAG_subprogram) add_extents(extents, die, 0);
        if (tag != DW_TAG_inlined_subroutine && depth < NESTING_MAX &&
            dwarf_child(die, &path[depth]) == 0)
            depth++;
        else
            while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0) depth--;
    }
    array_sort(extents, by_start);
}

static const char *symbol_of(Dwarf_Die *die) {
    static const unsigned keys[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (dwarf_attr_integrate(die, keys[i], &attribute)) return dwarf_formstring(&attribute);
    return NULL;
}

/* Moves `scope` to the block or inlined call inside it that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static void note_inlined_call(struct source_line *caller, Dwarf_Die *unit, Dwarf_Die *inlined) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) == 0)
        caller->line = (int)number;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        caller->file = dwarf_filesrc(files, number, NULL, NULL);
}

/* Outermost first. */
static void find_functions(struct sources *sources, struct extent *unit, uint64_t address,
                           struct source_lines *lines) {
    struct unit_functions *functions = &sources->functions.rows[unit->unit];
    if (!functions->indexed) index_functions(&functions->extents, &unit->die);
    functions->indexed = true;
    const struct extent *function = find_extent(&functions->extents, address);
    if (!function) return;
    Dwarf_Die scope = function->die;
    lines->rows[0].symbol = symbol_of(&scope);
    for (int depth = 0; depth < NESTING_MAX && descend(&scope, address); depth++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        note_inlined_call(&lines->rows[lines->count - 1], &unit->die, &scope);
        array_add(lines)->symbol = symbol_of(&scope);
    }
}

void sources_find(struct sources *sources, uint64_t address, struct source_lines *lines) {
    lines->count = 0;
    array_reach(lines, 1);
    address -= sources->bias;
    struct extent *unit = find_extent(&sources->units, address);
    if (!unit) return;
    find_functions(sources, unit, address, lines);

    struct source_line *innermost = &lines->rows[lines->count - 1];
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    if (line && dwarf_lineno(line, &innermost->line) == 0)
        innermost->file = dwarf_linesrc(line, NULL, NULL);
    for (struct source_line *outer = lines->rows; outer < innermost; outer++, innermost--) {
        struct source_line swapped = *outer;
        *outer = *innermost;
        *innermost = swapped;
    }
}
