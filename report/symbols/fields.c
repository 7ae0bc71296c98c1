#include "report/symbols/fields.h"

#include <dwarf.h>
#include <stdbool.h>

#include "report/base/array.h"
#include "report/base/names.h"

enum { NESTING_MAX = 32 };

struct variable {
    uint64_t start;
    Dwarf_Die die;
};

struct fields {
    ARRAY(struct variable) variables;
};

/* 0 for a variable that has no fixed address. */
static uint64_t address_of(Dwarf_Die *die) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    Dwarf_Addr address = 0;
    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return 0;
    if (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    return steps->atom == DW_OP_addr ? steps->number : address;
}

static void add_variables(struct fields *fields, Dwarf_Die *scope, int depth) {
    Dwarf_Die die;
    for (int more = dwarf_child(scope, &die); more == 0; more = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        uint64_t start = tag == DW_TAG_variable ? address_of(&die) : 0;
        if (start) *array_add(&fields->variables) = (struct variable){start, die};
        if ((tag == DW_TAG_namespace || tag == DW_TAG_subprogram) && depth < NESTING_MAX)
            add_variables(fields, &die, depth + 1);
    }
}

struct fields *fields_open(Dwarf *dwarf) {
    struct fields *fields = xcalloc(1, sizeof *fields);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_variables(fields, &die, 0);
    return fields;
}

void fields_close(struct fields *fields) {
    if (fields) free(fields->variables.rows);
    free(fields);
}

/* Finds the type of something, without its typedefs, and gives its size; or 0. */
static uint64_t type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    Dwarf_Word size;
    bool found = dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
                 dwarf_peel_type(type, type) == 0 && dwarf_aggregate_size(type, &size) == 0;
    return found ? size : 0;
}

/* Moves into the member or base class at the offset. An empty base class has a size of 1. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset, const char **name) {
    Dwarf_Die member, inner;
    for (int more = dwarf_child(type, &member); more == 0;
         more = dwarf_siblingof(&member, &member)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start;
        if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) !=
                0 ||
            *offset < start || *offset - start + sizeof(uint64_t) > type_of(&member, &inner))
            continue;
        *name = dwarf_diename(&member);
        *offset -= start;
        *type = inner;
        return true;
    }
    return false;
}

/* A name that starts with two underscores, or one and a capital, is the standard library's inside.
 */
static const char *describe(const char *text, Dwarf_Die type, uint64_t offset) {
    for (int depth = 0; depth < NESTING_MAX; depth++) {
        const char *name = NULL;
        Dwarf_Die element;
        uint64_t size = dwarf_tag(&type) == DW_TAG_array_type ? type_of(&type, &element) : 0;
        if (size) {
            text = name_printf("%s[%llu]", text, (unsigned long long)(offset / size));
            offset %= size;
            type = element;
        } else if (!enter_member(&type, &offset, &name) ||
                   (name && name[0] == '_' &&
                    (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z')))) {
            break;
        }
        if (name) text = name_printf("%s.%s", text, name);
    }
    return text;
}

const char *fields_find(const struct fields *fields, uint64_t address) {
    const struct variable *nearest = NULL;
    array_each (variable, &fields->variables)
        if (variable->start <= address && (!nearest || variable->start > nearest->start))
            nearest = variable;
    if (!nearest) return NULL;
    Dwarf_Die die = nearest->die, type;
    const char *name = dwarf_diename(&die);
    if (!name || address - nearest->start >= type_of(&die, &type)) return NULL;
    return describe(name_of(name), type, address - nearest->start);
}
