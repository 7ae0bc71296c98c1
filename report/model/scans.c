#include "report/model/scans.h"

#include <string.h>

#include "report/model/appender.h"
#include "report/model/keys.h"

static struct portion portion_in(const json_t *row, size_t column) {
    return (struct portion){figure_in(row, column), figure_in(row, column + 1)};
}

static struct scan_root root_of(const json_t *row) {
    struct scan_root root = {.name = json_object_get(row, "name") ? name_at(row, "name") : NULL,
                             .module = {.name = name_of(lbasename(name_at(row, "path"))),
                                        .path = name_at(row, "path"),
                                        .build_id = name_at(row, "build_id")},
                             .start = (uint64_t)amount_at(row, "start"),
                             .word = (uint64_t)amount_at(row, "word"),
                             .node = (uint32_t)figure_at(row, "node")};
    while (root.kind < ROOT_UNCOUNTED &&
           strcmp(root_kind_name(root.kind), name_at(row, "kind")) != 0)
        root.kind++;
    return root;
}

static void read_branches(struct scan *scan, const json_t *line) {
    json_each (row, json_object_get(line, "branches")) {
        uint64_t parent = (uint64_t)figure_in(row, 0);
        if (parent > scan->branches.count) parent = 0;
        *array_add(&scan->branches) = (struct scan_branch){
            (uint32_t)parent, (uint32_t)figure_in(row, 1), .kept = portion_in(row, 2)};
    }
    json_each (holder, json_object_get(line, "holders")) {
        uint64_t index = (uint64_t)integer_at(holder, "branch") - 1;
        if (index >= scan->branches.count) continue;
        struct scan_branch *branch = &scan->branches.rows[index];
        branch->more_roots = flag_at(holder, "more_roots");
        json_each (root, json_object_get(holder, "roots"))
            if (branch->root_count < COUNT_OF(branch->roots))
                branch->roots[branch->root_count++] = root_of(root);
    }
}

static void read_scan(struct scan *scan, const json_t *line) {
    *scan = (struct scan){.seq = integer_at(line, "seq"),
                          .pause_us = figure_at(line, "pause_us"),
                          .unmapped = flag_at(line, "unmapped"),
                          .unread_threads = figure_at(line, "unread_threads"),
                          .unread_bytes = figure_at(line, "unread_bytes"),
                          .moving_bytes = figure_at(line, "moving_bytes"),
                          .free_bytes = figure_at(line, "free_bytes"),
                          .trimmable_bytes = figure_at(line, "trimmable_bytes")};
    json_each (row, json_object_get(line, "cells")) {
        struct scan_cell *cell = array_add(&scan->cells);
        cell->cell = cell_named_by(row);
        for (size_t i = 0; i < FOUND_COUNT; i++)
            cell->of[i] = portion_in(row, CELL_NAMING_COLUMNS + 2 * i);
    }
    json_each (row, json_object_get(line, "hanging"))
        *array_add(&scan->hanging) =
            (struct scan_hanging){cell_named_by(row), (uint32_t)figure_in(row, CELL_NAMING_COLUMNS),
                                  portion_in(row, CELL_NAMING_COLUMNS + 1)};
    read_branches(scan, line);
}

bool scan_load(struct scan *scan, const struct trace *trace, int64_t seq, struct limits *limits) {
    const struct bulk_line *latest = NULL;
    array_each (line, &trace->scans)
        if (line->number <= seq && (!latest || line->number >= latest->number)) latest = line;
    if (!latest) return false;
    json_t *line = json_loadb(latest->text, latest->length, 0, NULL);
    bool good = json_is_array(json_object_get(line, "cells"));
    if (good)
        read_scan(scan, line);
    else
        limits_add(limits, LIMIT_TRACE_DAMAGED, "the scan of snapshot %lld is damaged",
                   (long long)latest->number);
    json_decref(line);
    return good;
}

void scan_free(struct scan *scan) {
    free(scan->cells.rows);
    free(scan->hanging.rows);
    free(scan->branches.rows);
}

bool scan_append(void *path, const char *line, size_t length) {
    struct appender appender;
    struct failure failure;
    if (!appender_open(&appender, path, 0, &failure)) return false;
    appender_end_line(&appender);
    appender_write(&appender, line, length);
    return appender_close(&appender, &failure);
}
