#include "report/model/stacks.h"

#include "report/base/map.h"
#include "report/base/progress.h"
#include "report/model/rows.h"
#include "report/model/scripts.h"

enum { CALL_COLUMNS = 3, NODE_COLUMNS = 2 };

/* Ids are dense, so one far past the size of the text is false, and would only exhaust memory. */
enum { ID_SLACK = 1 << 16 };

static void note_damage(struct limits *limits) {
    limits_add(limits, LIMIT_STACKS_DAMAGED,
               "some of the trace's stacks are damaged or missing, so sites are incomplete");
}

static uint32_t id_below(int64_t id, size_t count, struct limits *limits) {
    if ((uint64_t)id < count) return (uint32_t)id;
    note_damage(limits);
    return 0;
}

/* How many rows with consecutive ids the line defines. */
static size_t parse_definitions(const struct trace *trace, const struct bulk_line *line,
                                size_t columns, struct numbers *numbers, struct limits *limits) {
    uint64_t first = (uint64_t)line->number;
    if (first <= trace->text_size / 2 + ID_SLACK && first <= INT32_MAX &&
        rows_parse(line, columns, columns, numbers))
        return numbers->count / columns;
    note_damage(limits);
    return 0;
}

static void load_modules(struct stacks *stacks, const struct trace *trace) {
    const struct module unknown = {
        .name = name_of("(unknown)"), .path = name_of(""), .build_id = name_of("")};
    array_each (module, &trace->modules)
        *array_add(&stacks->modules) = module->name && *module->name ? *module : unknown;
    if (!stacks->modules.count) *array_add(&stacks->modules) = unknown;
}

static void load_calls(struct stacks *stacks, const struct trace *trace, struct numbers *numbers,
                       struct limits *limits) {
    array_reach(&stacks->calls, 1);
    array_each (line, &trace->calls) {
        size_t count = parse_definitions(trace, line, CALL_COLUMNS, numbers, limits);
        if (count) array_reach(&stacks->calls, (size_t)line->number + count);
        for (size_t i = 0; i < count; i++) {
            const int64_t *row = &numbers->rows[i * CALL_COLUMNS];
            stacks->calls.rows[(size_t)line->number + i] =
                (struct call){.module = id_below(row[0], stacks->modules.count, limits),
                              .address = (uint64_t)row[1],
                              .function = (uint64_t)row[2]};
        }
    }
}

static void load_nodes(struct stacks *stacks, const struct trace *trace, struct numbers *numbers,
                       struct limits *limits) {
    array_reach(&stacks->nodes, 1);
    array_each (line, &trace->nodes) {
        progress_show("reading stacks", (size_t)(line - trace->nodes.rows), trace->nodes.count);
        size_t count = parse_definitions(trace, line, NODE_COLUMNS, numbers, limits);
        if (count) array_reach(&stacks->nodes, (size_t)line->number + count);
        for (size_t i = 0; i < count; i++) {
            const int64_t *row = &numbers->rows[i * NODE_COLUMNS];
            size_t id = (size_t)line->number + i;
            if (id == 0) continue;
            uint32_t parent = id_below(row[0], id, limits);
            stacks->nodes.rows[id] =
                (struct node){.parent = parent,
                              .true_parent = parent,
                              .call = id_below(row[1], stacks->calls.count, limits)};
        }
    }
}

void stacks_load(struct stacks *stacks, const struct trace *trace, struct limits *limits) {
    struct numbers numbers = {0};
    load_modules(stacks, trace);
    load_calls(stacks, trace, &numbers, limits);
    load_nodes(stacks, trace, &numbers, limits);
    if (!scripts_load(stacks, trace)) note_damage(limits);
    free(numbers.rows);
}

void stacks_free(struct stacks *stacks) {
    free(stacks->modules.rows);
    free(stacks->calls.rows);
    free(stacks->nodes.rows);
    *stacks = (struct stacks){0};
}

bool stack_follows_frame_pointers(const struct stacks *stacks, uint32_t node) {
    for (uint32_t parent; (parent = stacks->nodes.rows[node].true_parent); node = parent) {
        const struct call *call = &stacks->calls.rows[stacks->nodes.rows[node].call];
        if (!call->function && !call->name &&
            !stacks->calls.rows[stacks->nodes.rows[parent].call].name)
            return true;
    }
    return false;
}

static struct cell cell_of_row(const int64_t *row, const struct stacks *stacks, bool peak_is_now,
                               struct limits *limits) {
    struct cell cell = {.id = (uint32_t)row[0],
                        .node = id_below(row[1], stacks->nodes.count, limits),
                        .thread = (uint32_t)row[2],
                        .tag = (uint32_t)row[3],
                        .pushed_tag = (uint32_t)row[4],
                        .scope_tag = (uint32_t)row[5]};
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        cell.counts.of[id] = row[counters[id].column];
    if (peak_is_now) cell.counts.at_peak_bytes = cell.counts.live_bytes;
    return cell;
}

static const struct snapshot *base_of(const struct trace *trace, const struct snapshot *snapshot,
                                      struct limits *limits) {
    if (snapshot->base < 0) return NULL;
    const struct snapshot *base =
        snapshot->base < snapshot->seq ? trace_snapshot(trace, snapshot->base) : NULL;
    if (!base) note_damage(limits);
    return base;
}

/* Reads from the newest line back through the bases, so the first sight of a cell is what holds. */
void cells_load(struct cells *cells, const struct trace *trace, const struct stacks *stacks,
                const struct snapshot *snapshot, struct limits *limits) {
    bool peak_is_now = snapshot->peak_is_now;
    struct numbers numbers = {0};
    struct map seen = {0};
    for (; snapshot; snapshot = base_of(trace, snapshot, limits)) {
        size_t line_count = snapshot->cells.count;
        for (size_t done = 0; done < line_count; done++) {
            progress_show("reading counts", done, line_count);
            if (!rows_parse(&snapshot->cells.rows[line_count - 1 - done], CELL_COLUMNS_LEAST,
                            CELL_COLUMNS, &numbers)) {
                note_damage(limits);
                continue;
            }
            for (size_t end = numbers.count; end; end -= CELL_COLUMNS) {
                const int64_t *row = &numbers.rows[end - CELL_COLUMNS];
                uint32_t *slot = map_slot(&seen, (uint64_t)row[0]);
                if (!*slot) *array_add(cells) = cell_of_row(row, stacks, peak_is_now, limits);
                *slot = 1;
            }
        }
    }
    map_free(&seen);
    free(numbers.rows);
}

const char *trace_tag_name(const struct trace *trace, uint32_t id) {
    return id && id < trace->tag_names.count ? trace->tag_names.rows[id] : NULL;
}
