#include "tagger/trace/loads.h"

static const char *const outcome_names[LOAD_OUTCOMES] = {"loaded", "already_loaded", "failed",
                                                         "untimed", "mapped"};
static const char *const figure_keys[LOAD_FIGURES] = {"count",  "total_ns", "find_ns",
                                                      "map_ns", "link_ns",  "modules"};

static bool is_measured(enum load_outcome outcome, enum load_figure figure) {
    if (outcome == LOAD_UNTIMED) return figure == LOAD_COUNT;
    if (outcome == LOAD_MAPPED) return figure != LOAD_LINK_NS;
    return outcome == LOAD_LOADED || figure <= LOAD_TOTAL_NS;
}

void loads_write_rows(struct lines *lines, const struct ledger_view *view) {
    uint32_t count = view_count(view, SECTION_LOADS);
    if (!count) return;
    put_begin_array(lines, "module_loads");
    for (uint32_t i = 0; i < count; i++) {
        const struct load_record *record = &view->loads[i];
        if (!LOAD_RELAXED(record->figures[LOAD_COUNT])) continue;
        put_begin_object(lines, NULL);
        PUT_STRING(lines, "when", i < LOAD_OUTCOMES ? "startup" : "on_demand");
        PUT_STRING(lines, "outcome", outcome_names[i % LOAD_OUTCOMES]);
        for (enum load_figure figure = 0; figure < LOAD_FIGURES; figure++)
            if (is_measured(i % LOAD_OUTCOMES, figure))
                put_number(lines, figure_keys[figure],
                           (int64_t)(LOAD_RELAXED(record->figures[figure]) & INT64_MAX));
        put_end_object(lines);
    }
    put_end_array(lines);
}

const char *loads_name_below(const char *root, const char *path) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}
