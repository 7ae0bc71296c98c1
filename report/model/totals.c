#include "report/model/totals.h"

#include <string.h>

#include "report/model/sealed.h"
#include "tagger/trace/lines.h"

static bool write_to_stream(void *stream, const char *lines, size_t length) {
    fwrite(lines, 1, length, stream);
    return true;
}

static void write_header(struct lines *lines, const struct totals *totals) {
    const struct trace_header *header = &totals->header;
    line_begin(lines, "header");
    put_number(lines, "format", TRACE_FORMAT_READ);
    PUT_STRING(lines, "program", header->program);
    put_number(lines, "pid", 0);
    put_number(lines, "ppid", header->ppid);
    PUT_STRING(lines, "run", header->run);
    put_number(lines, "start_unix_us", header->start_unix_us);
    put_number(lines, "page_bytes", header->page_bytes);
    put_boolean(lines, "forked", true);
    if (header->sample_bytes) put_number(lines, "sample_bytes", header->sample_bytes);
    PUT_STRING(lines, "allocator", header->allocator);
    put_number(lines, "pruned", header->pruned);
    put_number(lines, "peaks_bytes", overlap_bytes(&totals->overlap));
    put_begin_array(lines, "overlap");
    array_each (step, &totals->overlap.steps) {
        put_begin_object(lines, NULL);
        put_number(lines, "until_unix_us", step->until_us);
        put_number(lines, "bytes", step->bytes);
        put_end_object(lines);
    }
    put_end_array(lines);
    put_begin_array(lines, "absorbed");
    array_each (image, &totals->absorbed) {
        put_begin_array(lines, NULL);
        PUT_STRING(lines, NULL, image->run);
        put_number(lines, NULL, image->pid);
        put_number(lines, NULL, image->start_unix_us);
        put_end_array(lines);
    }
    put_end_array(lines);
    line_end(lines);
    if (!totals->rules.count) return;
    line_begin(lines, "rules");
    put_begin_array(lines, "rows");
    array_each (rule, &totals->rules) PUT_STRING(lines, NULL, *rule);
    put_end_array(lines);
    line_end(lines);
}

static void write_modules(struct lines *lines, const struct stacks *stacks) {
    for (size_t id = 1; id < stacks->modules.count; id++) {
        const struct module *module = &stacks->modules.rows[id];
        line_begin(lines, "module");
        put_number(lines, "id", (int64_t)id);
        PUT_STRING(lines, "name", module->name);
        PUT_STRING(lines, "path", module->path);
        PUT_STRING(lines, "build_id", module->build_id);
        if (module->fingerprint) put_number(lines, "fingerprint", (int64_t)module->fingerprint);
        put_boolean(lines, "runtime", module->runtime);
        line_end(lines);
    }
}

static void write_script_calls(struct lines *lines, const struct stacks *stacks) {
    struct map ids = {0};
    struct row_lines table = {lines, "texts", "first", false};
    array_each (call, &stacks->calls) {
        const char *texts[] = {call->name, call->file};
        for (size_t i = 0; call->name && i < COUNT_OF(texts); i++) {
            uint32_t *id = map_slot(&ids, (uintptr_t)texts[i]);
            if (*id) continue;
            *id = (uint32_t)ids.count;
            row_lines_next(&table, *id);
            put_begin_array(lines, NULL);
            put_number(lines, NULL, *id);
            PUT_STRING(lines, NULL, texts[i]);
            put_end_array(lines);
        }
    }
    row_lines_end(&table);
    table.kind = "script_calls";
    array_each (call, &stacks->calls) {
        const int64_t row[] = {call - stacks->calls.rows, map_get(&ids, (uintptr_t)call->name),
                               map_get(&ids, (uintptr_t)call->file), call->line};
        if (call->name) row_lines_add(&table, row[0], row, COUNT_OF(row));
    }
    row_lines_end(&table);
    map_free(&ids);
}

static void write_stacks(struct lines *lines, const struct totals *totals) {
    const struct stacks *stacks = &totals->stacks;
    struct row_lines table = {lines, "names", "first", false};
    array_each (name, &totals->tag_names) {
        row_lines_next(&table, name - totals->tag_names.rows + 1);
        PUT_STRING(lines, NULL, *name);
    }
    row_lines_end(&table);
    write_modules(lines, stacks);
    write_script_calls(lines, stacks);
    table = (struct row_lines){lines, "calls", "first", false};
    array_each (call, &stacks->calls)
        row_lines_add(&table, call - stacks->calls.rows,
                      (int64_t[]){call->module, (int64_t)call->address, (int64_t)call->function},
                      3);
    row_lines_end(&table);
    table = (struct row_lines){lines, "nodes", "first", false};
    array_each (node, &stacks->nodes)
        row_lines_add(&table, node - stacks->nodes.rows, (int64_t[]){node->parent, node->call}, 2);
    row_lines_end(&table);
    table = (struct row_lines){lines, "cells", "seq", false};
    array_each (cell, &totals->cells) {
        int64_t row[CELL_COLUMNS] = {cell - totals->cells.rows + 1,
                                     cell->node,
                                     cell->thread,
                                     cell->tag,
                                     cell->pushed_tag,
                                     cell->scope_tag};
        for (enum counter id = 0; id < COUNTER_COUNT; id++)
            row[counters[id].column] = cell->counts.of[id];
        row_lines_add(&table, 1, row, CELL_COLUMNS);
    }
    row_lines_end(&table);
}

static void write_names(FILE *stream, const struct totals *totals) {
    struct sealed_writer writer = {.stream = stream};
    for (uint32_t module = 0; module < totals->stacks.modules.count; module++)
        array_each (naming, &totals->namings) {
            const struct call *call = &totals->stacks.calls.rows[naming - totals->namings.rows];
            if (call->module == module && naming->lines.count)
                sealed_write(&writer, module, call->address, naming);
        }
    sealed_flush(&writer);
}

static void write_tallies(struct lines *lines, const char *key, const struct tallies *tallies) {
    put_begin_array(lines, key);
    array_each (tally, tallies) {
        put_begin_object(lines, NULL);
        PUT_STRING(lines, "name", tally->name);
        for (enum counter id = 0; id < COUNTER_COUNT; id++)
            put_number(lines, counters[id].key, tally->counts.of[id]);
        if (strcmp(key, "threads") == 0) {
            put_number(lines, "id", tally - tallies->rows + 1);
            put_number(lines, "tid", 0);
            put_boolean(lines, "finished", true);
            put_number(lines, "count", tally->count);
        }
        put_end_object(lines);
    }
    put_end_array(lines);
}

static int by_size(const void *left, const void *right) {
    const struct size_class *a = left, *b = right;
    return ORDER(a->up_to_bytes, b->up_to_bytes);
}

static void write_sizes(struct lines *lines, const struct totals *totals) {
    ARRAY(struct size_class) sizes = {0};
    array_each (size, &totals->sizes) *array_add(&sizes) = *size;
    array_sort(&sizes, by_size);
    put_begin_array(lines, "sizes");
    array_each (size, &sizes) {
        put_begin_object(lines, NULL);
        put_number(lines, "up_to_bytes", size->up_to_bytes);
        put_number(lines, "allocs", size->allocs);
        put_end_object(lines);
    }
    put_end_array(lines);
    free(sizes.rows);
}

static void write_hooks(struct lines *lines, const struct hooks *fired) {
    if (!fired->count) return;
    put_begin_array(lines, "hooks");
    array_each (hook, fired) {
        put_begin_object(lines, NULL);
        PUT_STRING(lines, "name", hook->name);
        PUT_STRING(lines, "module", hook->module);
        put_boolean(lines, "fired", true);
        put_end_object(lines);
    }
    put_end_array(lines);
}

static void write_limit(struct lines *lines, const char *code, const char *text) {
    put_begin_object(lines, NULL);
    PUT_STRING(lines, "code", code);
    PUT_STRING(lines, "text", text);
    put_end_object(lines);
}

static void write_snapshot(struct lines *lines, const struct totals *totals) {
    line_begin(lines, "snapshot");
    put_number(lines, "seq", 1);
    PUT_STRING(lines, "reason", "exit");
    put_number(lines, "time_us", totals->end_unix_us - totals->header.start_unix_us);
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        put_number(lines, counter_key_of_total(id), totals->heap.of[id]);
    put_number(lines, "peak_error_bytes", totals->peak_error_bytes);
    put_boolean(lines, "peak_is_now", false);
    write_tallies(lines, "tags", &totals->tags);
    write_tallies(lines, "threads", &totals->threads);
    write_sizes(lines, totals);
    write_hooks(lines, &totals->fired);
    put_begin_array(lines, "limits");
    write_limit(lines, limit_code(LIMIT_PRUNED),
                "ended processes were pruned into totals for each program, which have the largest "
                "one's peak and no history, mappings, RSS, records or scans; a row of theirs "
                "counts as held by them all");
    array_each (row, &totals->limits)
        if (row->limit.id != LIMIT_RULE_UNMATCHED || row->traces >= totals->traces)
            write_limit(lines, row->limit.code, row->limit.text);
    put_end_array(lines);
    line_end(lines);
}

bool totals_write(struct totals *totals, FILE *stream) {
    struct lines lines;
    lines_open(&lines, (struct line_sink){write_to_stream, stream});
    write_header(&lines, totals);
    write_stacks(&lines, totals);
    bool good = lines_flush(&lines);
    write_names(stream, totals);
    good &= timing_sum_write(&totals->timing, 1, stream);
    write_snapshot(&lines, totals);
    good &= lines_flush(&lines);
    lines_close(&lines);
    return good;
}

void totals_free(struct totals *totals) {
    array_each (naming, &totals->namings) naming_free(naming);
    void *arrays[] = {totals->tags.rows,          totals->threads.rows, totals->namings.rows,
                      totals->tag_names.rows,     totals->cells.rows,   totals->sizes.rows,
                      totals->rules.rows,         totals->limits.rows,  totals->absorbed.rows,
                      totals->overlap.steps.rows, totals->fired.rows};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    struct map *maps[] = {&totals->index.tags,  &totals->index.threads, &totals->index.modules,
                          &totals->index.calls, &totals->index.nodes,   &totals->index.tag_names,
                          &totals->index.cells, &totals->index.sizes,   &totals->index.limits,
                          &totals->index.fired};
    for (size_t i = 0; i < COUNT_OF(maps); i++) map_free(maps[i]);
    stacks_free(&totals->stacks);
    struct limits ignored = {0};
    struct timing timing = timing_sum_end(&totals->timing, &ignored);
    timing_free(&timing);
    free(ignored.rows);
    *totals = (struct totals){0};
}
