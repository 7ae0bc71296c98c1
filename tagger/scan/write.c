/* A scan as one line of a trace, so that it is there whole or not at all. It has sizes, stacks and
 * the names of variables, and nothing that the process held. docs/format.md describes it. */
#include "tagger/elf/identity.h"
#include "tagger/scan/scanning.h"
#include "tagger/trace/memory.h"

/* These keep the line well within what a reader takes. */
enum { BRANCHES_WRITTEN = 5000, CELLS_WRITTEN = 150000, VARIABLE_NAME_MAX = 1000 };

static void put_amount(struct lines *lines, amount found) {
    put_number(lines, NULL, found[BLOCKS]);
    put_number(lines, NULL, found[BYTES]);
}

static void write_findings(struct lines *lines, const struct ledger_view *view,
                           const struct cell_record *cell, const struct cell_findings *findings) {
    size_t count = FOUND_COUNT;
    while (count && !findings->of[count - 1][BLOCKS]) count--;
    if (!count) return;
    put_begin_array(lines, NULL);
    memory_write_cell(lines, view, cell);
    for (size_t i = 0; i < count; i++) put_amount(lines, findings->of[i]);
    put_end_array(lines);
}

/* A cell that has lost blocks weighs more than any that has none. */
static int64_t weight_of(const struct cell_findings *findings) {
    const amount *of = findings->of;
    return of[FOUND_LOST][BLOCKS] ? (of[FOUND_LOST][BYTES] + 1) | INT64_C(1) << 48
                                  : of[FOUND_HELD][BYTES] + of[FOUND_HELD][BLOCKS] +
                                        of[FOUND_RUNTIME][BLOCKS] + of[FOUND_PINNED][BYTES];
}

static size_t count_cells(const struct scanning *scanning, int64_t least) {
    size_t count = 0;
    list_each (findings, &scanning->findings) count += weight_of(findings) >= least;
    return count;
}

static size_t count_branches(const struct scanning *scanning, int64_t least) {
    size_t count = 0;
    list_each (row, &scanning->branches) count += row->kept[BLOCKS] && row->kept[BYTES] >= least;
    return count;
}

/* The smallest cells are summed in one row with no stack, if there are too many. */
static void write_cells(const struct scanning *scanning, struct lines *lines) {
    int64_t least = 1;
    while (count_cells(scanning, least) > CELLS_WRITTEN) least *= 2;
    struct cell_findings rest = {0};
    put_begin_array(lines, "cells");
    for (size_t cell = 1; cell < scanning->findings.count; cell++) {
        const struct cell_findings *findings = &scanning->findings.rows[cell];
        if (weight_of(findings) >= least)
            write_findings(lines, scanning->view, &scanning->view->cells[cell], findings);
        else
            for (size_t i = 0; i < FOUND_COUNT; i++) rest.of[i] += findings->of[i];
    }
    write_findings(lines, scanning->view, &(struct cell_record){.pushed_tag = TAG_UNKNOWN}, &rest);
    put_end_array(lines);
}

static void write_hanging(const struct scanning *scanning, struct lines *lines) {
    const struct cell_record *cells = scanning->view->cells;
    put_begin_array(lines, "hanging");
    list_each (row, &scanning->hanging) {
        if (!row->cell) continue;
        put_begin_array(lines, NULL);
        memory_write_cell(lines, scanning->view, &cells[row->cell]);
        put_number(lines, NULL, cells[row->head_cell].node);
        put_amount(lines, row->lost);
        put_end_array(lines);
    }
    put_end_array(lines);
}

static void write_variable(const struct scanning *scanning, struct lines *lines,
                           const struct root *root) {
    const struct root *whole = root->kind == ROOT_WORD ? &scanning->roots.rows[root->owner] : root;
    const struct scan_module *module = &scanning->modules.rows[whole->owner];
    PUT_STRING(lines, "path", module->path);
    char build_id[129];
    struct text hex = TEXT_IN(build_id);
    struct span id = module->image.file.size ? image_build_id(&module->image) : (struct span){0};
    text_hex(&hex, id.bytes, id.size);
    PUT_STRING(lines, "build_id", build_id);
    if (root->kind == ROOT_WORD) put_number(lines, "word", (int64_t)root->address);
    if (!whole->address) return;
    const struct variable *variable = &scanning->variables.rows[whole->address - 1];
    put_text(lines, "name", variable->name, VARIABLE_NAME_MAX);
    put_number(lines, "start", (int64_t)variable->start);
}

static void write_root(const struct scanning *scanning, struct lines *lines,
                       const struct root *root) {
    put_begin_object(lines, NULL);
    PUT_STRING(lines, "kind", root_kind_name(root->kind));
    if (root->kind == ROOT_VARIABLE || root->kind == ROOT_WORD)
        write_variable(scanning, lines, root);
    if (root->kind == ROOT_STACK || root->kind == ROOT_THREAD_LOCAL)
        PUT_FIELD(lines, "name", scanning->picture->threads.rows[root->owner].name);
    if (root->kind == ROOT_MAPPING && root->owner && root->owner < scanning->findings.count)
        put_number(lines, "node", scanning->view->cells[root->owner].node);
    put_end_object(lines);
}

/* A branch keeps no more than its parent, so the parent of one that is written is written too. */
static void write_branches(struct scanning *scanning, struct lines *lines) {
    struct branch_row *rows = scanning->branches.rows;
    rows[0].kept = (amount){0};
    int64_t least = 0;
    while (count_branches(scanning, least) > BRANCHES_WRITTEN) least += least / 2 + 1;
    uint32_t written = 0;
    put_begin_array(lines, "branches");
    list_each (row, &scanning->branches) {
        if (!row->kept[BLOCKS] || row->kept[BYTES] < least) continue;
        row->number = ++written;
        put_begin_array(lines, NULL);
        put_number(lines, NULL, rows[row->parent].number);
        put_number(lines, NULL, row->node);
        put_amount(lines, row->kept);
        put_end_array(lines);
    }
    put_end_array(lines);

    put_begin_array(lines, "holders");
    list_each (row, &scanning->branches) {
        if (!row->number || row->parent) continue;
        put_begin_object(lines, NULL);
        put_number(lines, "branch", row->number);
        put_begin_array(lines, "roots");
        for (size_t i = 0; i < 2 && row->roots[i]; i++)
            write_root(scanning, lines, &scanning->roots.rows[row->roots[i] - 1]);
        put_end_array(lines);
        if (row->more_roots) put_boolean(lines, "more_roots", true);
        put_end_object(lines);
    }
    put_end_array(lines);
}

static uint64_t moving_bytes(const struct picture *picture) {
    uint64_t bytes = 0;
    list_each (area, &picture->areas)
        if (area->source == AREA_MOVING) bytes += area->end - area->start;
    return bytes;
}

void scan_write(struct scanning *scanning, struct lines *lines, struct scan_occasion occasion) {
    line_begin(lines, "scan");
    put_number(lines, "seq", occasion.seq);
    put_number(lines, "pause_us", occasion.pause_us);
    put_boolean(lines, "unmapped", scanning->unmapped);
    put_number(lines, "unread_bytes", (int64_t)scanning->picture->unread_bytes);
    put_number(lines, "unread_threads", scanning->picture->unread_threads);
    put_number(lines, "moving_bytes", (int64_t)moving_bytes(scanning->picture));
    put_number(lines, "free_bytes", (int64_t)scanning->free_bytes);
    put_number(lines, "trimmable_bytes", (int64_t)scanning->trimmable_bytes);
    write_cells(scanning, lines);
    write_hanging(scanning, lines);
    write_branches(scanning, lines);
    line_end(lines);
}
