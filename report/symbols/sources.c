#include "report/symbols/sources.h"

#include <dwarf.h>

#include "report/symbols/debug_info.h"
#include "report/symbols/die_names.h"
#include "report/symbols/source_path.h"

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
    Dwarf_Die die; /* the unit that holds them: in split DWARF, the one in the .dwo file */
    struct extents extents;
    bool indexed;
};

struct sources {
    struct debug_info info;
    struct extents units;
    ARRAY(struct unit_functions) functions;
    /* Names that were slow to work out, by the address of libdw's entry or string. */
    ARRAY(struct source_line) known;
    struct map known_index;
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

struct sources *sources_open(const struct elf_file *file, pid_t seen_as) {
    struct sources *sources = xcalloc(1, sizeof *sources);
    debug_info_open(&sources->info, file, seen_as);
    Dwarf *dwarf = sources->info.dwarf;
    Dwarf_Die die;
    size_t count = 0;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_extents(&sources->units, &die, count++);
    array_sort(&sources->units, by_start);
    array_reach(&sources->functions, count);
    return sources;
}

Dwarf *sources_dwarf(const struct sources *sources) {
    return sources->info.dwarf;
}

void sources_close(struct sources *sources) {
    if (!sources) return;
    array_each (functions, &sources->functions) free(functions->extents.rows);
    free(sources->functions.rows);
    free(sources->units.rows);
    free(sources->known.rows);
    map_free(&sources->known_index);
    debug_info_close(&sources->info);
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

static struct source_line function_of(struct sources *sources, Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin))
        origin = *die;
    struct source_line *known =
        array_keyed(&sources->known, &sources->known_index, (uintptr_t)origin.addr);
    if (!known->symbol)
        *known = (struct source_line){die_symbol(die), .function = die_qualified_name(die)};
    return *known;
}

static const char *path_of(struct sources *sources, Dwarf_Die *unit, const char *file) {
    if (!file) return NULL;
    struct source_line *known =
        array_keyed(&sources->known, &sources->known_index, (uintptr_t)file);
    Dwarf_Attribute attribute;
    if (!known->file)
        known->file =
            source_path(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)), file);
    return known->file;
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

static void note_inlined_call(struct sources *sources, struct extent *unit, Dwarf_Die *inlined,
                              struct source_line *caller) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) == 0)
        caller->line = (int)number;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        caller->file = path_of(sources, &unit->die, dwarf_filesrc(files, number, NULL, NULL));
}

static void index_unit(struct unit_functions *functions, Dwarf_Die *unit) {
    uint8_t kind = 0;
    dwarf_cu_info(unit->cu, NULL, &kind, NULL, &functions->die, NULL, NULL, NULL);
    if (kind != DW_UT_skeleton) functions->die = *unit;
    if (functions->die.addr) index_functions(&functions->extents, &functions->die);
    functions->indexed = true;
}

/* Outermost first. Gives NULL, or why they are not known. */
static const char *find_functions(struct sources *sources, struct extent *unit, uint64_t address,
                                  struct source_lines *lines) {
    struct unit_functions *functions = &sources->functions.rows[unit->unit];
    if (!functions->indexed) index_unit(functions, &unit->die);
    if (!functions->die.addr)
        return "a .dwo file of its split DWARF is missing or can't be read (a .dwp needs libdw "
               "0.191)";
    const struct extent *function = find_extent(&functions->extents, address);
    if (!function) return NULL;
    Dwarf_Die scope = function->die;
    lines->rows[0] = function_of(sources, &scope);
    for (int depth = 0; depth < NESTING_MAX && descend(&scope, address); depth++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        note_inlined_call(sources, unit, &scope, &lines->rows[lines->count - 1]);
        struct source_line inlined = function_of(sources, &scope);
        if (!inlined.symbol) inlined.function = name_of("(inlined)");
        *array_add(lines) = inlined;
    }
    return NULL;
}

const char *sources_find(struct sources *sources, uint64_t address, struct source_lines *lines) {
    array_reach(lines, 1);
    struct extent *unit = find_extent(&sources->units, address);
    if (!unit) return sources->info.trouble;
    const char *trouble = sources->info.trouble ?: find_functions(sources, unit, address, lines);

    struct source_line *innermost = &lines->rows[lines->count - 1];
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    const char *file = line ? path_of(sources, &unit->die, dwarf_linesrc(line, NULL, NULL)) : NULL;
    /* Such a line is of an inlined container, and would pass its user off as one. */
    if (file && !(trouble && source_is_standard(file)) && dwarf_lineno(line, &innermost->line) == 0)
        innermost->file = file;
    for (struct source_line *outer = lines->rows; outer < innermost; outer++, innermost--) {
        struct source_line swapped = *outer;
        *outer = *innermost;
        *innermost = swapped;
    }
    return trouble;
}
