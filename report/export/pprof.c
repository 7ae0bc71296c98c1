/* Gzipped pprof. Protocol buffers that follow one another read as one message, so each string,
 * function, location and sample is packed as soon as it is met, and only their ids are kept. */
#include <zlib.h>

#include "build/generated/report/export/pprof.pb-c.h"
#include "report/base/printable.h"
#include "report/export/export.h"
#include "report/export/samples.h"

/* A trace has no load addresses, so each file is given a range of this size to itself. */
enum { MAPPING_BITS = 40, GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, CHUNK = 1 << 16 };

/* Pyroscope refuses more by default. The size is before compression. */
enum { SAMPLES_MAX = 16000, BYTES_MAX = 4 << 20 };

struct gathered {
    struct samples samples;
    int64_t time_us;
};

/* One attempt at the message. */
struct pprof {
    const struct samples *samples;
    ARRAY(uint8_t) bytes;
    struct map strings, mappings, functions, locations;
    ARRAY(uint64_t) stack;
};

static void compress_to(FILE *stream, const struct pprof *pprof) {
    z_stream gzip = {.next_in = pprof->bytes.rows, .avail_in = (uInt)pprof->bytes.count};
    if (deflateInit2(&gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        xmalloc_failed(sizeof gzip);
    uint8_t chunk[CHUNK];
    do {
        gzip.next_out = chunk;
        gzip.avail_out = sizeof chunk;
        deflate(&gzip, Z_FINISH);
        fwrite(chunk, 1, sizeof chunk - gzip.avail_out, stream);
    } while (!gzip.avail_out);
    deflateEnd(&gzip);
}

static void put(struct pprof *pprof, const Pprof__Profile *part) {
    size_t used = pprof->bytes.count;
    array_reach(&pprof->bytes, used + pprof__profile__get_packed_size(part));
    pprof__profile__pack(part, pprof->bytes.rows + used);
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

static uint32_t location_id(struct pprof *pprof, uint32_t index) {
    uint32_t *id = map_slot(&pprof->locations, index);
    if (*id) return *id;
    *id = (uint32_t)pprof->locations.count;
    const struct location *own = &pprof->samples->locations.rows[index];
    const struct place *places = own->places;
    uint64_t mapping = own->module.name ? mapping_id(pprof, &own->module) : 0;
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
                .address = (mapping << MAPPING_BITS) + own->address % (1ULL << MAPPING_BITS),
                .n_lines = count, .lines = pointers);
    PUT_ONE(pprof, locations, &location);
    free(pointers);
    free(lines);
    return *id;
}

/* Sample types are in the order of a trace's columns. That puts Go's four first, in its order,
 * which is how stores know a heap profile. */
static size_t type_position(enum counter id) {
    return counters[id].column - CELL_FIRST_COUNTER;
}

static void put_sample(struct pprof *pprof, const struct exporter *exporter,
                       const struct sample *row) {
    const struct node *nodes = pprof->samples->nodes.rows;
    pprof->stack.count = 0;
    for (uint32_t id = row->node; id; id = nodes[id - 1].parent)
        *array_add(&pprof->stack) = location_id(pprof, nodes[id - 1].call);
    int64_t values[COUNTER_COUNT];
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        values[type_position(id)] = row->counts.of[id];

    const struct label own[] = {{name_of("tag"), row->tag},
                                {name_of("thread"), row->thread},
                                {name_of("program"), row->program}};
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

static void put_types(struct pprof *pprof) {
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
    struct gathered *gathered = exporter->state;
    samples_add(&gathered->samples, moment);
    int64_t time_us = moment_unix_us(moment);
    if (time_us > gathered->time_us && time_us < INT64_MAX / 1000) gathered->time_us = time_us;
}

static void put_ending(struct pprof *pprof, const struct exporter *exporter) {
    const struct gathered *gathered = exporter->state;
    array_each (limit, &exporter->limits) {
        int64_t comment = string_id(pprof, name_printf("limit: %s [%s]", limit->text, limit->code));
        PUT_ONE(pprof, comments, comment);
    }
    const char *shown = counters[exporter->request->value].pprof_type;
    Pprof__Type period = MESSAGE(type, .name = string_id(pprof, name_of("space")),
                                 .unit = string_id(pprof, name_of("bytes")));
    put(pprof, &(Pprof__Profile)MESSAGE(profile, .time_ns = 1000 * gathered->time_us,
                                        .period_type = &period, .period = 1,
                                        .default_type = string_id(pprof, name_of(shown))));
}

/* Writes the profile if it fits, or if it `must`. Gives its size. */
static size_t try_writing(struct exporter *exporter, const struct sample_list *list, bool must) {
    struct pprof pprof = {.samples = &((struct gathered *)exporter->state)->samples};
    put_types(&pprof);
    /* Readers take the first mapping for the program. */
    array_each (module, &pprof.samples->programs) mapping_id(&pprof, module);
    array_each (sample, list) put_sample(&pprof, exporter, sample);
    put_ending(&pprof, exporter);
    if (must || pprof.bytes.count <= BYTES_MAX) compress_to(exporter->stream, &pprof);
    free(pprof.bytes.rows);
    free(pprof.stack.rows);
    map_free(&pprof.strings);
    map_free(&pprof.mappings);
    map_free(&pprof.functions);
    map_free(&pprof.locations);
    return pprof.bytes.count;
}

/* Folded samples may take half of the room. If they need more, they keep less. */
static void write_folded(struct exporter *exporter, struct samples *samples) {
    static const char *const kept[] = {"innermost call and labels", "labels", "tag and program",
                                       "counts"};
    samples_rank(samples);
    size_t all = samples->all.count, most = all < SAMPLES_MAX ? all : SAMPLES_MAX, whole = most;
    for (enum fold fold = FOLD_TO_CALL;;) {
        struct sample_list list = samples_fold(samples, whole, fold);
        size_t folded = list.count - whole, size = 0;
        bool last = !whole && fold == FOLD_TO_NOTHING;
        limits_add(&exporter->limits, LIMIT_PPROF_FOLDED,
                   "to fit 16,000 samples and 4 MiB, the smallest %s of %s are under "
                   "`(small stacks)`, with only their %s; totals are exact",
                   format_count((int64_t)(all - whole), false),
                   format_counted((int64_t)all, "stack"), kept[fold]);
        if (list.count <= SAMPLES_MAX) size = try_writing(exporter, &list, last);
        free(list.rows);
        if (size && (last || size <= BYTES_MAX)) return;
        exporter->limits.count--;
        if (!whole || folded > SAMPLES_MAX / 2) {
            fold++;
            whole = most;
        } else {
            whole = size ? whole * (BYTES_MAX - BYTES_MAX / 32) / size
                         : SAMPLES_MAX - folded - folded / 8;
        }
    }
}

static void finish(struct exporter *exporter) {
    struct samples *samples = &((struct gathered *)exporter->state)->samples;
    if (exporter->processes && (samples->all.count > SAMPLES_MAX ||
                                try_writing(exporter, &samples->all, false) > BYTES_MAX))
        write_folded(exporter, samples);
    samples_free(samples);
}

const struct format pprof_format = {.name = "pprof",
                                    .binary = true,
                                    .takes_labels = true,
                                    .takes_value = true,
                                    .has_peaks = true,
                                    .figures = OF_ALL_HEAP,
                                    .state_size = sizeof(struct gathered),
                                    .add = add,
                                    .finish = finish};
