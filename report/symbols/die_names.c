#include "report/symbols/die_names.h"

#include <dwarf.h>
#include <string.h>

#include "report/base/files.h"
#include "report/symbols/symbol_table.h"

enum { SCOPES_MAX = 32, REFERENCES_MAX = 8, PARTS_MAX = 64 };

static const char *string_of(Dwarf_Die *die, unsigned key) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, key, &attribute));
}

static const char *linkage_name(Dwarf_Die *die) {
    return string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
}

const char *die_symbol(Dwarf_Die *function) {
    const char *symbol = linkage_name(function) ?: string_of(function, DW_AT_name);
    return symbol ? name_of(symbol) : NULL;
}

/* The entry that stands where the source declares the function. */
static Dwarf_Die declaration_of(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute)
                                   ?: dwarf_attr(&die, DW_AT_specification, &attribute),
                               &next))
            break;
        die = next;
    }
    return die;
}

/* Outermost first, without the unit. Entries lie in the order of a walk, so the way down is by the
 * last child that is not past the target; dwarf_getscopes_die would visit the whole unit. */
static size_t scopes_around(Dwarf_Die *target, Dwarf_Die scopes[SCOPES_MAX]) {
    Dwarf_Die scope;
    if (!dwarf_diecu(target, &scope, NULL, NULL)) return 0;
    for (size_t count = 0; count < SCOPES_MAX && dwarf_child(&scope, &scope) == 0;) {
        for (Dwarf_Die next; dwarf_siblingof(&scope, &next) == 0 && next.addr <= target->addr;)
            scope = next;
        if (scope.addr == target->addr) return count;
        scopes[count++] = scope;
    }
    return 0;
}

static bool is_lambda(Dwarf_Die *die) {
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type) return false;
    const char *name = dwarf_diename(die);
    if (name) return starts_with(name, "__lambda") || starts_with(name, "<lambda");
    Dwarf_Die member;
    for (int end = dwarf_child(die, &member); !end; end = dwarf_siblingof(&member, &member))
        if (starts_with(dwarf_diename(&member) ?: "", "operator()")) return true;
    return false;
}

static int64_t position_of(Dwarf_Die *die) {
    int line = 0;
    int column = 0;
    dwarf_decl_line(die, &line);
    dwarf_decl_column(die, &column);
    return (int64_t)line * INT32_MAX + column;
}

/* Its place, from 1, among the lambdas of its scope. Unlike its line, that outlasts most edits. */
static int lambda_number(Dwarf_Die *lambda, Dwarf_Die *scope) {
    Dwarf_Die path[SCOPES_MAX];
    int number = 1;
    for (size_t depth = dwarf_child(scope, &path[0]) == 0; depth;) {
        Dwarf_Die *die = &path[depth - 1];
        if (is_lambda(die))
            number += (ORDER(position_of(die), position_of(lambda))
                           ?: ORDER(die->addr, lambda->addr)) < 0;
        if (dwarf_tag(die) == DW_TAG_lexical_block && depth < SCOPES_MAX &&
            dwarf_child(die, &path[depth]) == 0)
            depth++;
        else
            while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0) depth--;
    }
    return number;
}

static const char *name_of_scope(Dwarf_Die *scopes, size_t index) {
    Dwarf_Die *scope = &scopes[index];
    if (is_lambda(scope)) {
        Dwarf_Die outer;
        while (index && dwarf_tag(&scopes[index - 1]) == DW_TAG_lexical_block) index--;
        if (index) outer = scopes[index - 1];
        if (!index && !dwarf_diecu(scope, &outer, NULL, NULL)) return "{lambda}";
        return name_printf("{lambda#%d}", lambda_number(scope, &outer));
    }
    return dwarf_diename(scope)
               ?: dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)"
                                                       : "{unnamed type}";
}

static bool is_cxx(Dwarf_Die *die) {
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

/* In Rust's older symbols every closure is "{{closure}}", but its DWARF numbers them. */
static const char *numbered_closure(const char *symbol, const char *plain) {
    static const char any[] = "{{closure}}";
    const char *name = starts_with(plain, "{closure#") ? symbol_readable(symbol) : "";
    if (!ends_with(name, any)) return NULL;
    return name_printf("%.*s%.*s", (int)(strlen(name) - strlen(any)), name,
                       (int)strcspn(plain, "<"), plain);
}

const char *die_qualified_name(Dwarf_Die *function) {
    Dwarf_Die die = declaration_of(*function);
    const char *plain = string_of(function, DW_AT_name);
    if (plain && linkage_name(function)) return numbered_closure(linkage_name(function), plain);
    if (!plain || !is_cxx(&die)) return NULL;
    const char *name = plain;
    Dwarf_Die scopes[SCOPES_MAX];
    size_t count = scopes_around(&die, scopes);
    for (int parts = 0; count && parts < PARTS_MAX; parts++) {
        Dwarf_Die scope = scopes[--count];
        int tag = dwarf_tag(&scope);
        if (tag == DW_TAG_lexical_block) continue;
        if (linkage_name(&scope) && tag == DW_TAG_subprogram)
            return name_printf("%s::%s", symbol_readable(linkage_name(&scope)), name);
        name = name_printf("%s::%s", name_of_scope(scopes, count), name);
        /* A method, or a nested class, may be defined far from where it is declared. */
        die = declaration_of(scope);
        if (die.addr != scope.addr) count = scopes_around(&die, scopes);
    }
    return name == plain ? NULL : name;
}
