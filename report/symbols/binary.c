#include "report/symbols/binary.h"

#include "report/symbols/fields.h"
#include "report/symbols/sources.h"
#include "report/symbols/symbol_table.h"

/* How many that no process is using are kept, for a folder of many different programs. */
enum { IDLE_MAX = 256 };

struct known_address {
    struct call_naming naming;
    bool has_lines;
};

struct binary {
    uint64_t key;
    unsigned users;
    const char *name;
    pid_t seen_as;
    struct elf_file file, debug_file;
    struct image unpacked;
    struct symbol_table symbols;
    struct sources *sources; /* left for the first user to open, since DWARF is slow to load */
    struct fields *fields;   /* the same */
    ARRAY(struct known_address) known;
    struct map by_address;
};

/* The one that was acquired last comes last. */
static ARRAY(struct binary *) binaries;

static void binary_close(struct binary *binary) {
    array_each (known, &binary->known) naming_free(&known->naming);
    free(binary->known.rows);
    map_free(&binary->by_address);
    fields_close(binary->fields);
    sources_close(binary->sources);
    free(binary->symbols.rows);
    os_unmap_file(binary->unpacked.file);
    elf_file_close(&binary->debug_file);
    elf_file_close(&binary->file);
    free(binary);
}

static void close_idle(size_t most) {
    size_t idle = 0;
    array_each (binary, &binaries) idle += !(*binary)->users;
    size_t kept = 0;
    array_each (binary, &binaries) {
        if ((*binary)->users || idle <= most) {
            binaries.rows[kept++] = *binary;
        } else {
            binary_close(*binary);
            idle--;
        }
    }
    binaries.count = kept;
}

static void forget(void) {
    close_idle(0);
}

static void read_symbols(struct binary *binary, const char *path) {
    const struct image *own = &binary->file.image;
    struct debug_query query = debug_query_of(own, path);
    if (!elf_file_has_dwarf(&binary->file))
        locate_debug_file(&binary->debug_file, &query, binary->seen_as);
    struct image images[] = {*own, {.file = {0}}};
    if (!image_section(own, ".symtab"))
        images[1] = image_section(&binary->debug_file.image, ".symtab")
                        ? binary->debug_file.image
                        : (binary->unpacked = debug_symbols_unpack(own));
    symbol_table_load(&binary->symbols, images, COUNT_OF(images));
}

static struct binary *take_known(uint64_t key) {
    struct binary *found = NULL;
    array_each (binary, &binaries) {
        if (found) binary[-1] = *binary;
        if (!found && (*binary)->key == key) found = *binary;
    }
    binaries.count -= found != NULL;
    return found;
}

/* The path counts, since a stripped copy and a whole one have the same build ID. */
static uint64_t key_of(const struct module *module, const struct trace *trace) {
    uint64_t key = key_join(key_join(0, (uintptr_t)module->build_id), module->fingerprint);
    if (!*module->build_id && !module->fingerprint) key = key_join(key, trace_key(&trace->header));
    return key_join(key, (uintptr_t)module->path);
}

struct binary *binary_acquire(const struct module *module, const struct trace *trace,
                              struct limit *why) {
    struct binary *binary = take_known(key_of(module, trace));
    if (!binary) {
        struct elf_file file;
        if (!locate_module(&file, module, trace, why)) return NULL;
        names_on_forget(forget);
        close_idle(IDLE_MAX);
        binary = xmalloc(sizeof *binary);
        *binary = (struct binary){.key = key_of(module, trace),
                                  .name = name_of(lbasename(module->path)),
                                  .seen_as = trace->seen_as,
                                  .file = file};
        read_symbols(binary, module->path);
    }
    binary->users++;
    return *array_add(&binaries) = binary;
}

void binary_release(struct binary *binary) {
    if (binary) binary->users--;
}

static bool has_sources(struct binary *binary) {
    const struct elf_file *file = binary->debug_file.path ? &binary->debug_file : &binary->file;
    if (!binary->sources && elf_file_has_dwarf(file))
        binary->sources = sources_open(file, binary->seen_as);
    return binary->sources != NULL;
}

const char *binary_field(struct binary *binary, uint64_t address) {
    if (!has_sources(binary)) return NULL;
    if (!binary->fields) binary->fields = fields_open(sources_dwarf(binary->sources));
    return fields_find(binary->fields, address);
}

/* The function that was really called keeps its symbol, which is what rules see. */
static void add_lines(struct binary *binary, uint64_t address, struct call_naming *naming) {
    if (!has_sources(binary)) return;
    struct source_line called = naming->lines.rows[0];
    naming->lines.count = 0;
    const char *trouble = sources_find(binary->sources, address, &naming->lines);
    if (trouble)
        naming->lack =
            name_printf("inlined functions or lines of %s are unknown: %s", binary->name, trouble);
    struct source_line *outermost = &naming->lines.rows[naming->lines.count - 1];
    if (called.symbol)
        *outermost =
            (struct source_line){called.symbol, called.function, outermost->file, outermost->line};
    array_each (line, &naming->lines)
        if (binary->symbols.is_ada && line->symbol) line->function = symbol_in_ada(line->symbol);
}

const struct call_naming *binary_naming(struct binary *binary, uint64_t address, uint64_t function,
                                        bool with_lines) {
    struct known_address *known =
        array_keyed(&binary->known, &binary->by_address, key_join(key_join(0, address), function));
    if (!known->naming.lines.count)
        symbol_table_name(&binary->symbols, address, function, &known->naming);
    if (with_lines && !known->has_lines) add_lines(binary, address, &known->naming);
    known->has_lines |= with_lines;
    return &known->naming;
}
