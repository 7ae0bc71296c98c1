/* The sum is kept as a `timing` line, so every figure of a row adds up with no list of them here.
 */
#include "report/model/timing_sum.h"

#include <string.h>

#include "report/model/keys.h"
#include "report/model/percentiles.h"

struct summed_row {
    json_t *row; /* in the sum's line */
    struct percentiles percentiles;
    int64_t
        most_weight; /* the time, or else the calls, of the one part whose class the row takes */
};

/* One process's lines, as they are being added. */
struct addend {
    struct timing_sum *sum;
    const char *cost;
    bool ended;
    enum sight sight;
};

static json_t *member(json_t *object, const char *key, json_t *(*make)(void)) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static void raise_figure(json_t *row, const char *key, int64_t by) {
    json_object_set_new(row, key, json_integer(saturating_add(amount_at(row, key), by)));
}

static int64_t rise(const json_t *row, const json_t *earlier, const char *key) {
    int64_t change = amount_at(row, key) - amount_at(earlier, key);
    return change > 0 ? change : 0;
}

static void add_row(const struct addend *addend, struct summed_row *sum, json_t *row,
                    const json_t *earlier) {
    int64_t weight = rise(row, earlier, "total_ns") ?: rise(row, earlier, "count");
    bool leads = weight > sum->most_weight || !json_object_size(sum->row);
    if (leads) sum->most_weight = weight;
    bool named = json_object_get(row, "running_us");
    if (named) sight_mark(sum->row, addend->sight);
    const char *key;
    json_t *value;
    json_object_foreach(row, key, value) {
        if (json_is_string(value) && leads) json_object_set(sum->row, key, value);
        if (!json_is_integer(value) || is_percentile_key(key) || strcmp(key, "thread") == 0)
            continue;
        if (strcmp(key, "live_bytes") == 0) {
            raise_figure(sum->row, "live_bytes", addend->ended ? 0 : amount_at(row, key));
            raise_figure(sum->row, "left_bytes", addend->ended ? amount_at(row, key) : 0);
            if (named && amount_at(row, key) && !addend->sum->for_a_trace)
                raise_figure(sum->row, "holders", amount_at(row, "count"));
        } else {
            bool is_held = strcmp(key, "outside_bytes") == 0;
            raise_figure(sum->row, key, rise(row, is_held ? NULL : earlier, key));
        }
    }
    percentiles_add(&sum->percentiles, row, earlier);
}

/* The sum's row of that key in a list, or else the sum's object itself. */
static struct summed_row *summed(struct timing_sum *sum, json_t *place, uint64_t key) {
    struct summed_row **slot =
        array_keyed(&sum->rows, &sum->rows_by_key, key_join(key, (uintptr_t)place));
    if (*slot) return *slot;
    *slot = xcalloc(1, sizeof **slot);
    (*slot)->row = json_is_array(place) ? json_object() : place;
    if (json_is_array(place)) json_array_append_new(place, (*slot)->row);
    return *slot;
}

static uint64_t row_key(const struct addend *addend, json_t *row) {
    static const char *const naming[] = {"name", "class", "scope", "scope_kind", "when", "outcome"};
    if (json_object_get(row, "kind")) {
        struct entry entry = entry_of(row);
        const char *cost = entry.kind == ENTRY_HOSTCALL ? NULL : addend->cost;
        if (addend->sum->for_a_trace) cost = entry.class_name;
        return key_join(entry_key(&entry), (uintptr_t)cost);
    }
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(naming); i++)
        key = key_join(key, (uintptr_t)name_at(row, naming[i]));
    return key;
}

/* Within one process. A thread may have changed its name. */
static uint64_t lasting_key(const struct addend *addend, json_t *row) {
    if (!json_object_get(row, "thread")) return row_key(addend, row);
    return key_join((uint64_t)integer_at(row, "thread"), (uintptr_t)name_at(row, "class"));
}

static void add_list(const struct addend *addend, json_t *into, const json_t *object,
                     const json_t *earlier_object, const char *key) {
    const json_t *earlier_rows = json_object_get(earlier_object, key);
    struct map positions = {0};
    json_each (row, earlier_rows)
        *map_slot(&positions, lasting_key(addend, row)) = (uint32_t)row_at + 1;
    json_each (row, json_object_get(object, key)) {
        uint32_t position = map_get(&positions, lasting_key(addend, row));
        const json_t *earlier = position ? json_array_get(earlier_rows, position - 1) : NULL;
        if (!rise(row, earlier, "count") && !rise(row, earlier, "abandoned")) continue;
        add_row(addend, summed(addend->sum, member(into, key, json_array), row_key(addend, row)),
                row, earlier);
    }
    map_free(&positions);
}

static void add_period(json_t *into, const json_t *object, const json_t *earlier,
                       const char *name) {
    json_t *period = json_object_get(object, name);
    const char *key;
    json_t *value;
    json_object_foreach(period, key, value) {
        raise_figure(member(into, name, json_object), key,
                     rise(period, json_object_get(earlier, name), key));
    }
}

static void add_object(const struct addend *addend, json_t *sum_line, const json_t *line,
                       const json_t *earlier_line, const char *key) {
    json_t *object = json_object_get(line, key);
    const json_t *earlier = json_object_get(earlier_line, key);
    if (!json_is_object(object)) return;
    json_t *into = member(sum_line, key, json_object);
    add_row(addend, summed(addend->sum, into, 0), object, earlier);
    add_list(addend, into, object, earlier, "phases");
    add_period(into, object, earlier, "startup");
    add_period(into, object, earlier, "warmup");
    add_list(addend, into, object, earlier, "names");
    json_t *open = json_object_get(object, "oldest_open");
    if (open && !addend->sum->for_a_trace)
        json_array_extend(member(into, "oldest_open", json_array), open);
    add_object(addend, into, object, earlier, "elapsed");
}

static const json_t *elapsed_in(const json_t *line) {
    const json_t *requests = json_object_get(line, "requests");
    return json_object_get(requests, "elapsed") ?: requests;
}

static void add_program(const struct addend *addend, const char *program, const json_t *line,
                        const json_t *earlier) {
    struct timing_sum *sum = addend->sum;
    if (sum->for_a_trace || !rise(elapsed_in(line), elapsed_in(earlier), "count")) return;
    json_t *rows = member(member(sum->line, "requests", json_object), "programs", json_array);
    struct summed_row *row = summed(sum, rows, key_join(0, (uintptr_t)program));
    add_row(addend, row, (json_t *)elapsed_in(line), elapsed_in(earlier));
    json_object_set_new(row->row, "name", json_string_nocheck(program));
}

static void note_cost(const struct addend *addend, const json_t *line) {
    struct timing_sum *sum = addend->sum;
    if (amount_at(line, "hook_ns") > amount_at(sum->line, "hook_ns"))
        json_object_set(sum->line, "hook_ns", json_object_get(line, "hook_ns"));
    if (json_object_get(line, "hostcalls_off"))
        json_object_set(sum->line, "hostcalls_off", json_object_get(line, "hostcalls_off"));
    bool has_scopes = false;
    json_each (row, json_object_get(line, "entries"))
        has_scopes |= entry_of(row).kind != ENTRY_HOSTCALL;
    if (!sum->cost) json_object_set(sum->line, "cost", json_object_get(line, "cost"));
    if (has_scopes && !sum->cost) sum->cost = addend->cost;
    if (has_scopes && sum->cost != addend->cost) sum->other_cost = addend->cost;
}

void timing_sum_add(struct timing_sum *sum, const struct trace *trace, const struct snapshot *from,
                    const struct snapshot *to, enum sight sight) {
    json_t *line = timing_line_at(trace, to);
    if (!line) return;
    json_t *earlier = from ? timing_line_at(trace, from) : NULL;
    struct addend addend = {sum, name_at(line, "cost"),
                            .ended = trace->fate != FATE_RUNNING && to == trace_last(trace),
                            .sight = sight};
    if (!sum->line) sum->line = json_object();
    note_cost(&addend, line);
    add_list(&addend, sum->line, line, earlier, "entries");
    add_list(&addend, sum->line, line, earlier, "module_loads");
    for (enum hostcall_split split = 0; split < SPLIT_COUNT; split++)
        add_list(&addend, member(sum->line, "hostcalls", json_object),
                 json_object_get(line, "hostcalls"), json_object_get(earlier, "hostcalls"),
                 hostcall_split_names[split]);
    add_object(&addend, sum->line, line, earlier, "frames");
    add_object(&addend, sum->line, line, earlier, "requests");
    add_object(&addend, sum->line, line, earlier, "connections");
    add_program(&addend, trace->header.program, line, earlier);
    json_decref(earlier);
    json_decref(line);
}

struct timing timing_sum_end(struct timing_sum *sum, struct limits *limits) {
    bool known = true;
    array_each (summed_row, &sum->rows) {
        known &= percentiles_write(&(*summed_row)->percentiles, (*summed_row)->row);
        free((*summed_row)->percentiles.histogram);
        free(*summed_row);
    }
    if (!known)
        limits_add(limits, LIMIT_PERCENTILES_UNKNOWN,
                   "a trace is from an older heaptag and has no histograms, so percentiles over "
                   "several processes or between snapshots are unknown");
    if (sum->other_cost)
        limits_add(
            limits, LIMIT_COSTS_MIXED,
            "some processes measured scopes in `%s` and others in `%s`, so a scope has a row "
            "for each",
            sum->cost, sum->other_cost);
    struct timing timing = timing_of(sum->line);
    free(sum->rows.rows);
    map_free(&sum->rows_by_key);
    *sum = (struct timing_sum){0};
    return timing;
}

bool timing_sum_write(struct timing_sum *sum, int64_t seq, FILE *stream) {
    if (!sum->line) return true;
    array_each (summed_row, &sum->rows) {
        percentiles_write(&(*summed_row)->percentiles, (*summed_row)->row);
        percentiles_write_buckets(&(*summed_row)->percentiles, (*summed_row)->row);
    }
    json_t *line =
        json_pack("{ss sI si}", "kind", "timing", "seq", (json_int_t)seq, "next_record", 0);
    char *text = json_object_update(line, sum->line) == 0 ? json_dumps(line, JSON_COMPACT) : NULL;
    json_decref(line);
    if (!text) return false;
    fprintf(stream, "%s\n", text);
    free(text);
    return true;
}
