/* Gzipped pprof. Protocol buffers that follow one another read as one message, so each string,
 * function, location and sample is written as soon as it is met, and only their ids are kept. */
#include <zlib.h>

#include "build/generated/report/export/pprof.pb-c.h"
#include "report/base/printable.h"
#include "report/export/export.h"

/* A trace has no load addresses, so each file is given a range of this size to itself. */
enum { MAPPING_BITS = 40, GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, CHUNK = 1 << 16 };

struct pprof {
    FILE *stream;
    z_stream gzip;
    ARRAY(uint8_t) pending;
    struct map strings, mappings, functions, locations;
    uint32_t *location_by_call; /* of the current process */
    ARRAY(uint64_t) stack;
    int64_t time_us;
};

static void compress_pending(struct pprof *pprof, int flush) {
    uint8_t chunk[CHUNK];
    pprof->gzip.next_in = pprof->pending.rows;
    pprof->gzip.avail_in = (uInt)pprof->pending.count;
    do {
        pprof->gzip.next_out = chunk;
        pprof->gzip.avail_out = sizeof chunk;
        deflate(&pprof->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - pprof->gzip.avail_out, pprof->stream);
    } while (!pprof->gzip.avail_out);
    pprof->pending.count = 0;
}

static void put(struct pprof *pprof, const Pprof__Profile *part) {
    size_t used = pprof->pending.count;
    array_reach(&pprof->pending, used + pprof__profile__get_packed_size(part));
    pprof__profile__pack(part, pprof->pending.rows + used);
    if (pprof->pending.count >= CHUNK) compress_pending(pprof, Z_NO_FLUSH);
}

#define MESSAGE(type, ...) \
    { .base = PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor), __VA_ARGS__ }
#define PUT_ONE(pprof, field, element)                           \
    put(pprof, &(Pprof__Profile)MESSAGE(profile, .n_##field = 1, \
                                        .field = &(__typeof__(element)){element}))

/* `name` is a name (base/names.h), or NULL for the empty string. */
static int64_t string_id(struct pprof *pprof, const char *name) {
    if (!name || !*name) return 0;
    uint32_t *id = map_slot(&pprof->strings, (uintptr_t)name);
    if (!*id) {
        *id = (uint32_t)pprof->strings.count;
        char *text = (char *)printable(name);
        PUT_ONE(pprof, strings, text);
    }
    return *id;
}

static uint64_t mapping_id(struct pprof *pprof, const struct module *module) {
    uint32_t *id = map_slot(&pprof->mappings, key_join(key_join(0, (uintptr_t)module->path),
                                                       (uintptr_t)module->build_id));
    if (*id) return *id;
    *id = (uint32_t)pprof->mappings.count;
    uint64_t start = (uint64_t)*id << MAPPING_BITS;
    Pprof__Mapping mapping =
        MESSAGE(mapping, .id = *id, .start = start, .end = start + (1ULL << MAPPING_BITS),
                .path = string_id(pprof, *module->path ? module->path : module->name),
                .build_id = string_id(pprof, module->build_id), .has_functions = true,
                .has_files = true, .has_lines = true, .has_inlining = true);
    PUT_ONE(pprof, mappings, &mapping);
    return *id;
}

static uint64_t function_id(struct pprof *pprof, const struct place *place) {
    uint32_t *id = map_slot(&pprof->functions, key_join(key_join(0, (uintptr_t)place->function),
                                                        (uintptr_t)place->file));
    if (*id) return *id;
    *id = (uint32_t)pprof->functions.count;
    Pprof__Function function =
        MESSAGE(function, .id = *id, .name = string_id(pprof, place->function),
                .symbol = string_id(pprof, place->symbol), .file = string_id(pprof, place->file));
    PUT_ONE(pprof, functions, &function);
    return *id;
}

static uint32_t location_id(struct pprof *pprof, uint64_t mapping, uint64_t address,
                            const struct place *places) {
    uint64_t key = key_join(key_join(key_join(0, mapping), address), place_key(places, true));
    uint32_t *id = map_slot(&pprof->locations, key);
    if (*id) return *id;
    *id = (uint32_t)pprof->locations.count;
    size_t count = 1;
    while (places[count - 1].inlined) count++;
    Pprof__Line *lines = xcalloc(count, sizeof *lines);
    Pprof__Line **pointers = xcalloc(count, sizeof(Pprof__Line *));
    for (size_t i = 0; i < count; i++) {
        lines[i] = (Pprof__Line)MESSAGE(line, .function = function_id(pprof, &places[i]),
                                        .number = places[i].line);
        pointers[i] = &lines[i];
    }
    Pprof__Location location =
        MESSAGE(location, .id = *id, .mapping = mapping,
                .address = (mapping << MAPPING_BITS) + address % (1ULL << MAPPING_BITS),
                .n_lines = count, .lines = pointers);
    PUT_ONE(pprof, locations, &location);
    free(pointers);
    free(lines);
    return *id;
}

static void collect_stack(struct pprof *pprof, struct profile *profile, uint32_t node) {
    const struct stacks *stacks = &profile->stacks;
    pprof->stack.count = 0;
    if (!node)
        *array_add(&pprof->stack) =
            location_id(pprof, 0, 0, &(struct place){.function = name_of("(no stack)")});
    for (; node; node = stacks->nodes.rows[node].parent) {
        uint32_t id = stacks->nodes.rows[node].call;
        const struct call *call = &stacks->calls.rows[id];
        if (!pprof->location_by_call[id])
            pprof->location_by_call[id] =
                location_id(pprof, mapping_id(pprof, &stacks->modules.rows[call->module]),
                            call->address, symbols_places(profile->symbols, id));
        *array_add(&pprof->stack) = pprof->location_by_call[id];
    }
}

/* Sample types are in the order of a trace's columns. That puts Go's four first, in its order,
 * which is how stores know a heap profile. */
static size_t type_position(enum counter id) {
    return counters[id].column - CELL_FIRST_COUNTER;
}

static void add_sample(struct exporter *exporter, struct profile *profile, const struct row *row) {
    struct pprof *pprof = exporter->state;
    collect_stack(pprof, profile, row->node);
    int64_t values[COUNTER_COUNT];
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        values[type_position(id)] = row->counts.of[id];

    const struct label own[] = {{name_of("tag"), row->names[BY_TAG]},
                                {name_of("thread"), row->names[BY_THREAD]},
                                {name_of("program"), profile->trace.header.program}};
    Pprof__Label labels[COUNT_OF(own) + LABELS_MAX];
    Pprof__Label *pointers[COUNT_OF(labels)];
    size_t count = COUNT_OF(own) + exporter->request->labels.count;
    for (size_t i = 0; i < count; i++) {
        const struct label *label =
            i < COUNT_OF(own) ? &own[i] : &exporter->request->labels.rows[i - COUNT_OF(own)];
        labels[i] = (Pprof__Label)MESSAGE(label, .name = string_id(pprof, label->name),
                                          .value = string_id(pprof, label->value));
        pointers[i] = &labels[i];
    }
    Pprof__Sample message = MESSAGE(sample, .n_locations = pprof->stack.count,
                                    .locations = pprof->stack.rows, .n_values = COUNT_OF(values),
                                    .values = values, .n_labels = count, .labels = pointers);
    PUT_ONE(pprof, samples, &message);
}

static void begin(struct exporter *exporter) {
    struct pprof *pprof = exporter->state;
    pprof->stream = exporter->stream;
    if (deflateInit2(&pprof->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        xmalloc_failed(sizeof pprof->gzip);
    char *empty = "";
    PUT_ONE(pprof, strings, empty);
    enum counter types[COUNTER_COUNT];
    for (enum counter id = 0; id < COUNTER_COUNT; id++) types[type_position(id)] = id;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        const struct counter_row *counter = &counters[types[i]];
        const char *unit = counter->traits & COUNTS_BYTES ? "bytes" : "count";
        Pprof__Type type = MESSAGE(type, .name = string_id(pprof, name_of(counter->pprof_type)),
                                   .unit = string_id(pprof, name_of(unit)));
        PUT_ONE(pprof, types, &type);
    }
}

static void add(struct exporter *exporter, struct moment *moment) {
    struct pprof *pprof = exporter->state;
    struct profile *profile = moment->profile;
    if (!exporter->processes) begin(exporter);
    profile_need_stacks(profile);
    /* Readers take the first mapping for the program. */
    array_each (module, &profile->stacks.modules)
        if (module->name == profile->trace.header.program) mapping_id(pprof, module);
    pprof->location_by_call = xcalloc(profile->stacks.calls.count, sizeof(uint32_t));
    struct query query = {.keys = KEY(BY_TAG) | KEY(BY_THREAD) | KEY(BY_STACK),
                          .threads = THREADS_BY_NAME,
                          .with_any = ~0U};
    struct table samples = query_table(&query, moment);
    array_each (row, &samples) add_sample(exporter, profile, row);
    table_free(&samples);
    free(pprof->location_by_call);
    int64_t time_us = moment_unix_us(moment);
    if (time_us > pprof->time_us && time_us < INT64_MAX / 1000) pprof->time_us = time_us;
}

static void finish(struct exporter *exporter) {
    struct pprof *pprof = exporter->state;
    if (!exporter->processes) return;
    array_each (limit, &exporter->limits) {
        int64_t comment = string_id(pprof, name_printf("limit: %s [%s]", limit->text, limit->code));
        PUT_ONE(pprof, comments, comment);
    }
    const char *shown = counters[exporter->request->value].pprof_type;
    Pprof__Type period = MESSAGE(type, .name = string_id(pprof, name_of("space")),
                                 .unit = string_id(pprof, name_of("bytes")));
    put(pprof,
        &(Pprof__Profile)MESSAGE(profile, .time_ns = 1000 * pprof->time_us, .period_type = &period,
                                 .period = 1, .default_type = string_id(pprof, name_of(shown))));
    compress_pending(pprof, Z_FINISH);
    deflateEnd(&pprof->gzip);
    free(pprof->pending.rows);
    free(pprof->stack.rows);
    map_free(&pprof->strings);
    map_free(&pprof->mappings);
    map_free(&pprof->functions);
    map_free(&pprof->locations);
}

const struct format pprof_format = {.name = "pprof",
                                    .binary = true,
                                    .takes_labels = true,
                                    .takes_value = true,
                                    .has_peaks = true,
                                    .figures = OF_ALL_HEAP,
                                    .state_size = sizeof(struct pprof),
                                    .add = add,
                                    .finish = finish};
