#include "report/model/sealed.h"

#include <string.h>

#include "report/model/keys.h"

enum { LINE_BYTES = 64 << 10, ROW_BYTES = 16 };
enum { ROW_ADDRESS, ROW_LACK, ROW_ALIASES, ROW_LINES };

static const char any_start[] = "{\"kind\":\"";
static const char own_start[] = "{\"kind\":\"symbols\",";
static const char own_end[] = "]]]]}";

static uint64_t key_of(uint32_t module, uint64_t address) {
    return key_join(key_join(0, module), address);
}

/* Reading */

/* A string that is not UTF-8 is kept as the list of its bytes. */
static const char *name_from(const json_t *value) {
    if (json_is_string(value)) return name_of(json_string_value(value));
    if (!json_array_size(value)) return NULL;
    char *bytes = xcalloc(json_array_size(value) + 1, 1);
    for (size_t i = 0; i < json_array_size(value); i++)
        bytes[i] = (char)json_integer_value(json_array_get(value, i));
    const char *name = name_of(bytes);
    free(bytes);
    return name;
}

static const char *string_in(const json_t *strings, const json_t *row, size_t column) {
    json_int_t number = json_integer_value(json_array_get(row, column));
    return number > 0 ? name_from(json_array_get(strings, (size_t)number - 1)) : NULL;
}

static void read_row(struct call_naming *naming, const json_t *strings, const json_t *row) {
    naming->lack = string_in(strings, row, ROW_LACK);
    const json_t *aliases = json_array_get(row, ROW_ALIASES);
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = string_in(strings, aliases, i);
        if (alias) *array_add(&naming->aliases) = alias;
    }
    json_each (line, json_array_get(row, ROW_LINES))
        *array_add(&naming->lines) = (struct source_line){
            string_in(strings, line, 0), string_in(strings, line, 1), string_in(strings, line, 2),
            (int)json_integer_value(json_array_get(line, 3))};
    array_reach(&naming->lines, 1);
}

/* A process writes the names of its exports again whenever its ledger is read, so the last row for
 * an address need not be the best. */
static void keep_better(struct call_naming *kept, struct call_naming read) {
    if (kept->lines.count && !naming_is_better(&read, kept, true)) {
        naming_free(&read);
        return;
    }
    naming_free(kept);
    *kept = read;
}

static void load_module(struct sealed *sealed, const struct trace *trace, uint32_t module) {
    array_each (line, &trace->symbols) {
        if (line->number != module) continue;
        json_t *object = json_loadb(line->text, line->length, 0, NULL);
        json_each (row, json_object_get(object, "rows")) {
            const json_t *address = json_array_get(row, ROW_ADDRESS);
            if (!json_is_integer(address)) continue;
            uint64_t key = key_of(module, (uint64_t)json_integer_value(address));
            struct call_naming read = {0};
            read_row(&read, json_object_get(object, "strings"), row);
            keep_better(array_keyed(&sealed->namings, &sealed->by_address, key), read);
        }
        json_decref(object);
    }
}

const struct call_naming *sealed_find(struct sealed *sealed, const struct trace *trace,
                                      uint32_t module, uint64_t address) {
    if (!map_get(&sealed->loaded, module)) {
        *map_slot(&sealed->loaded, module) = 1;
        load_module(sealed, trace, module);
    }
    uint32_t found = map_get(&sealed->by_address, key_of(module, address));
    return found ? &sealed->namings.rows[found - 1] : NULL;
}

void sealed_free(struct sealed *sealed) {
    array_each (naming, &sealed->namings) naming_free(naming);
    free(sealed->namings.rows);
    map_free(&sealed->by_address);
    map_free(&sealed->loaded);
}

/* No object is nested in a `symbols` line, so a second "kind" in one starts another line. */
size_t sealed_torn_length(const char *text, size_t length) {
    size_t same = 0;
    while (same < length && own_start[same] && text[same] == own_start[same]) same++;
    if (!same) return 0;
    size_t window =
        own_start[same] && same + strlen(any_start) < length ? same + strlen(any_start) : length;
    const char *next = memmem(text + 1, window - 1, any_start, strlen(any_start));
    if (next) return (size_t)(next - text);
    if (own_start[same]) return same == length && same > strlen("{\"kind\":\"s") ? length : 0;
    return memcmp(text + length - strlen(own_end), own_end, strlen(own_end)) == 0 ? 0 : length;
}

/* Writing */

static json_t *json_of_name(const char *name) {
    json_t *value = json_string(name);
    if (value) return value;
    value = json_array();
    for (; *name; name++) json_array_append_new(value, json_integer((unsigned char)*name));
    return value;
}

static json_int_t number_of(struct sealed_writer *writer, const char *name) {
    if (!name) return 0;
    size_t index = map_number(&writer->numbers, (uintptr_t)name);
    if (index == json_array_size(writer->strings)) {
        json_array_append_new(writer->strings, json_of_name(name));
        writer->bytes += strlen(name);
    }
    return (json_int_t)index + 1;
}

void sealed_write(struct sealed_writer *writer, uint32_t module, uint64_t address,
                  const struct call_naming *naming) {
    if (module != writer->module || writer->bytes > LINE_BYTES) sealed_flush(writer);
    if (!writer->rows) {
        writer->rows = json_array();
        writer->strings = json_array();
        writer->module = module;
    }
    json_t *aliases = json_array();
    json_t *lines = json_array();
    array_each (alias, &naming->aliases)
        json_array_append_new(aliases, json_integer(number_of(writer, *alias)));
    array_each (line, &naming->lines) {
        json_int_t symbol = number_of(writer, line->symbol);
        json_int_t function = number_of(writer, line->function);
        json_array_append_new(lines, json_pack("[IIIi]", symbol, function,
                                               number_of(writer, line->file), line->line));
    }
    json_array_append_new(writer->rows, json_pack("[IIoo]", (json_int_t)address,
                                                  number_of(writer, naming->lack), aliases, lines));
    writer->bytes += ROW_BYTES * (1 + naming->lines.count);
}

void sealed_flush(struct sealed_writer *writer) {
    if (!writer->rows) return;
    json_t *line =
        json_pack("{ss sI so so}", "kind", "symbols", "module", (json_int_t)writer->module,
                  "strings", writer->strings, "rows", writer->rows);
    char *text = json_dumps(line, JSON_COMPACT);
    /* A longer line would make readers refuse the whole trace. */
    if (text && strlen(text) < TRACE_LINE_MAX / 2) fprintf(writer->stream, "%s\n", text);
    free(text);
    json_decref(line);
    map_free(&writer->numbers);
    *writer = (struct sealed_writer){.stream = writer->stream};
}
