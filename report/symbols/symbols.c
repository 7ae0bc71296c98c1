#include "report/symbols/symbols.h"

#include <inttypes.h>

#include "report/symbols/module_file.h"

struct named_call {
    struct place *function, *places;
};

struct symbols {
    const struct stacks *stacks;
    const char *root;
    struct limits *limits;
    struct module_file *files; /* by module */
    struct named_call *calls;  /* by call */
    struct source_lines lines;
};

uint64_t place_key(const struct place *place, bool with_line) {
    uint64_t key = key_join(key_join(0, (uintptr_t)place->function), (uintptr_t)place->module);
    return with_line ? key_join(key_join(key, (uintptr_t)place->file), (uint64_t)place->line) : key;
}

const struct place *place_kept(const struct place *place) {
    uint64_t key = key_join(place_key(place, true), (uintptr_t)place->symbol);
    return name_object(key_join(key, place->inlined), place, sizeof *place);
}

const char *whereabouts(const struct place *place, bool with_line) {
    if (place->file && with_line) return name_printf("%s:%d", lbasename(place->file), place->line);
    if (place->file) return lbasename(place->file);
    return place->symbol ? place->module : NULL;
}

struct symbols *symbols_open(const struct stacks *stacks, const char *root, struct limits *limits) {
    struct symbols *symbols = xmalloc(sizeof *symbols);
    *symbols = (struct symbols){.stacks = stacks,
                                .root = root,
                                .limits = limits,
                                .files = xcalloc(stacks->modules.count, sizeof *symbols->files),
                                .calls = xcalloc(stacks->calls.count, sizeof *symbols->calls)};
    return symbols;
}

void symbols_close(struct symbols *symbols) {
    if (!symbols) return;
    for (size_t i = 0; i < symbols->stacks->modules.count; i++)
        module_file_close(&symbols->files[i]);
    for (size_t i = 0; i < symbols->stacks->calls.count; i++) {
        free(symbols->calls[i].function);
        free(symbols->calls[i].places);
    }
    free(symbols->files);
    free(symbols->calls);
    free(symbols->lines.rows);
    free(symbols);
}

static struct module_file *file_of(struct symbols *symbols, uint32_t module) {
    struct module_file *file = &symbols->files[module];
    if (!file->tried)
        module_file_open(file, &symbols->stacks->modules.rows[module], symbols->root,
                         symbols->limits);
    return file;
}

const struct symbol_table *symbols_of_module(struct symbols *symbols, uint32_t module) {
    return &file_of(symbols, module)->symbols;
}

static void name_place(struct place *place, const char *symbol) {
    place->symbol = name_of(symbol);
    place->function = symbol_readable(symbol);
}

const struct place *symbols_function(struct symbols *symbols, uint32_t id) {
    if (symbols->calls[id].function) return symbols->calls[id].function;
    const struct call *call = &symbols->stacks->calls.rows[id];
    struct place *place = xcalloc(1, sizeof *place);
    symbols->calls[id].function = place;
    if (call->name) {
        *place = (struct place){.function = call->name,
                                .symbol = call->name,
                                .module = name_of(lbasename(call->file)),
                                .file = call->file,
                                .line = call->line,
                                .interpreted = true};
        return place;
    }
    place->module = symbols->stacks->modules.rows[call->module].name;
    const char *symbol = symbol_table_name(symbols_of_module(symbols, call->module), call->address);
    uint64_t start = call->function ? call->function : call->address;
    if (symbol)
        name_place(place, symbol);
    else
        place->function =
            start ? name_printf("%s+0x%" PRIx64, place->module, start) : place->module;
    return place;
}

const struct place *symbols_places(struct symbols *symbols, uint32_t id) {
    if (symbols->calls[id].places) return symbols->calls[id].places;
    const struct call *call = &symbols->stacks->calls.rows[id];
    const struct place *function = symbols_function(symbols, id);
    if (function->interpreted) return function;
    struct module_file *file = file_of(symbols, call->module);
    if (!file->elf) return function;
    if (!file->sources) file->sources = sources_open(file->elf);
    sources_find(file->sources, call->address, &symbols->lines);

    struct place *places = xcalloc(symbols->lines.count, sizeof *places);
    for (size_t i = 0; i < symbols->lines.count; i++) {
        const struct source_line *line = &symbols->lines.rows[i];
        places[i] = *function;
        places[i].inlined = i + 1 < symbols->lines.count;
        places[i].file = line->file ? name_of(line->file) : NULL;
        places[i].line = line->line;
        if (line->symbol && (places[i].inlined || !function->symbol))
            name_place(&places[i], line->symbol);
    }
    symbols->calls[id].places = places;
    return places;
}
