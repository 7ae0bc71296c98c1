#include "report/symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "report/model/sealed.h"
#include "report/symbols/binary.h"
#include "report/symbols/jit_map.h"
#include "report/symbols/symbol_table.h"

struct named_call {
    struct place *function, *places;
};

struct module_file {
    bool tried;
    struct binary *binary;
    struct limit why; /* there is none */
};

struct symbols {
    const struct trace *trace;
    const struct stacks *stacks;
    struct limits *limits;
    struct module_file *files; /* by module */
    struct named_call *calls;  /* by call */
    struct sealed sealed;
    struct jit_map *jit_map;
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

struct symbols *symbols_open(const struct trace *trace, const struct stacks *stacks,
                             struct limits *limits) {
    struct symbols *symbols = xmalloc(sizeof *symbols);
    *symbols = (struct symbols){.trace = trace,
                                .stacks = stacks,
                                .limits = limits,
                                .files = xcalloc(stacks->modules.count, sizeof *symbols->files),
                                .calls = xcalloc(stacks->calls.count, sizeof *symbols->calls)};
    return symbols;
}

void symbols_close(struct symbols *symbols) {
    if (!symbols) return;
    for (size_t i = 0; i < symbols->stacks->modules.count; i++)
        binary_release(symbols->files[i].binary);
    for (size_t i = 0; i < symbols->stacks->calls.count; i++) {
        free(symbols->calls[i].function);
        free(symbols->calls[i].places);
    }
    free(symbols->files);
    free(symbols->calls);
    sealed_free(&symbols->sealed);
    jit_map_close(symbols->jit_map);
    free(symbols);
}

/* What this machine can tell of a call now, or NULL. */
static const struct call_naming *look_up(struct symbols *symbols, const struct call *call,
                                         bool with_lines) {
    if (!call->module) {
        if (!call->address) return NULL;
        if (!symbols->jit_map) symbols->jit_map = jit_map_open(symbols->trace, symbols->stacks);
        return jit_map_naming(symbols->jit_map, call->address);
    }
    const struct module *module = &symbols->stacks->modules.rows[call->module];
    struct module_file *file = &symbols->files[call->module];
    /* The kernel's vDSO, for one, has no file. */
    if (!file->tried && strchr(module->path, '/'))
        file->binary = binary_acquire(module, symbols->trace, &file->why);
    file->tried = true;
    return file->binary ? binary_naming(file->binary, call->address, call->function, with_lines)
                        : NULL;
}

static void note_unnamed(struct symbols *symbols, const struct call *call) {
    const struct limit *why = &symbols->files[call->module].why;
    if (why->text) limits_put(symbols->limits, *why);
    if (!call->module && call->address)
        limits_add(symbols->limits, LIMIT_JIT_UNNAMED,
                   "some code that a JIT made has no name, as no /tmp/perf-PID.map lists it; one "
                   "comes from "
                   "node --perf-basic-prof or java -XX:+UnlockDiagnosticVMOptions "
                   "-XX:+DumpPerfMapAtExit");
}

struct choice {
    const struct call_naming *naming; /* or NULL */
    bool fresh;
};

/* The trace's own names, unless something here knows more. */
static struct choice naming_of(struct symbols *symbols, const struct call *call, bool with_lines) {
    if (call->name) return (struct choice){0};
    const struct call_naming *sealed =
        sealed_find(&symbols->sealed, symbols->trace, call->module, call->address);
    bool settled = sealed && call->module && naming_depth(sealed) == DEPTH_INLINED;
    const struct call_naming *fresh = settled ? NULL : look_up(symbols, call, with_lines);
    if (!sealed && !fresh) note_unnamed(symbols, call);
    if (fresh && (!sealed || naming_is_better(fresh, sealed, with_lines)))
        return (struct choice){fresh, true};
    return (struct choice){sealed, false};
}

const struct call_naming *symbols_naming(struct symbols *symbols, uint32_t id) {
    return naming_of(symbols, &symbols->stacks->calls.rows[id], false).naming;
}

const struct call_naming *symbols_news(struct symbols *symbols, uint32_t id) {
    struct choice choice = naming_of(symbols, &symbols->stacks->calls.rows[id], true);
    return choice.fresh ? choice.naming : NULL;
}

static void name_place(struct place *place, const struct source_line *line) {
    if (!line->symbol && !line->function) return;
    place->symbol = line->symbol ?: line->function;
    place->function = line->function ?: symbol_readable(line->symbol);
}

const struct place *symbols_function(struct symbols *symbols, uint32_t id) {
    if (symbols->calls[id].function) return symbols->calls[id].function;
    const struct call *call = &symbols->stacks->calls.rows[id];
    const struct call_naming *naming = symbols_naming(symbols, id);
    struct place *place = xcalloc(1, sizeof *place);
    symbols->calls[id].function = place;
    if (call->name) {
        *place = (struct place){.function = call->name,
                                .symbol = call->name,
                                .module = call->short_file,
                                .file = call->file,
                                .line = call->line,
                                .interpreted = true};
        return place;
    }
    place->module = symbols->stacks->modules.rows[call->module].name;
    if (naming && naming->aliases.count)
        name_place(place, &naming->lines.rows[naming->lines.count - 1]);
    uint64_t start = call->function ? call->function : call->address;
    if (!place->function)
        place->function = start && call->module ? name_printf("%s+0x%" PRIx64, place->module, start)
                                                : place->module;
    return place;
}

const struct place *symbols_places(struct symbols *symbols, uint32_t id) {
    if (symbols->calls[id].places) return symbols->calls[id].places;
    const struct place *function = symbols_function(symbols, id);
    const struct call_naming *naming =
        naming_of(symbols, &symbols->stacks->calls.rows[id], true).naming;
    if (!naming) return function;
    if (naming->lack) limits_add(symbols->limits, LIMIT_DEBUG_INFO_UNREADABLE, "%s", naming->lack);

    struct place *places = xcalloc(naming->lines.count, sizeof *places);
    for (size_t i = 0; i < naming->lines.count; i++) {
        const struct source_line *line = &naming->lines.rows[i];
        places[i] = *function;
        places[i].inlined = i + 1 < naming->lines.count;
        places[i].file = line->file;
        places[i].line = line->line;
        if (places[i].inlined || !function->symbol) name_place(&places[i], line);
    }
    symbols->calls[id].places = places;
    return places;
}
