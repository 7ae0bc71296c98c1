#include "report/symbols/jit_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/symbols/locate.h"

/* A file's time may lag the clock by a tick, and a ledger's by a round of write-back. */
enum { TICK_US = 20000, FLUSH_US = 2000000, WRITE_BACK_US = 60000000, NAMES_SHOWN = 3 };

struct jit_call {
    uint64_t address;
    struct call_naming naming;
};

struct jit_map {
    const struct trace *trace;
    ARRAY(struct jit_call) calls; /* by address */
};

static int by_address(const void *a, const void *b) {
    return ORDER(((const struct jit_call *)a)->address, ((const struct jit_call *)b)->address);
}

static struct jit_call *first_from(const struct jit_map *map, uint64_t address) {
    size_t low = 0;
    for (size_t high = map->calls.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->calls.rows[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->calls.count ? &map->calls.rows[low] : NULL;
}

/* Takes ":12" off the end of the text, and gives 12; or 0. */
static int cut_number(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")]) return 0;
    *colon = '\0';
    return (int)strtol(colon + 1, NULL, 10);
}

/* V8 writes "JS:*render /app/page.js:12:5". The mark tells how far the function is optimised, and
 * the line is its first. */
static bool parse_v8(char *entry, struct source_line *line) {
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !starts_with(entry, kinds[kind])) kind++;
    if (kind == COUNT_OF(kinds)) return false;
    char *name = entry + strlen(kinds[kind]);
    name += strspn(name, "*~^+'");
    char *file = strstr(name, " /") ?: strrchr(name, ' ');
    if (file) {
        *file++ = '\0';
        int last = cut_number(file);
        line->line = cut_number(file) ?: last;
        line->file = *file ? name_of(file + (starts_with(file, "file:///") ? 7 : 0)) : NULL;
    }
    line->symbol = *name
                       ? name_of(name)
                       : name_printf("(anonymous %s:%d)", lbasename(line->file ?: ""), line->line);
    return true;
}

/* The JVM writes "void shop.Cart.add(int)". */
static const char *without_result_type(const char *entry) {
    const char *space = strchr(entry, ' ');
    const char *bracket = strchr(entry, '(');
    bool is_method = space && bracket > space && ends_with(entry, ")") &&
                     memchr(space, '.', (size_t)(bracket - space));
    return is_method ? space + 1 : entry;
}

static void add_name(struct call_naming *naming, struct source_line line) {
    array_each (alias, &naming->aliases)
        if (*alias == line.symbol) return;
    *array_add(&naming->aliases) = line.symbol;
    array_reach(&naming->lines, 1);
    size_t count = naming->aliases.count;
    for (size_t i = 1; i < count && i <= NAMES_SHOWN; i++) {
        const char *older = i < NAMES_SHOWN ? naming->aliases.rows[count - 1 - i] : "others";
        line = (struct source_line){.symbol = name_printf("%s or %s", line.symbol, older)};
    }
    line.function = line.symbol;
    naming->lines.rows[0] = line;
}

/* "START SIZE NAME", with the numbers in hexadecimal. */
static void read_entry(struct jit_map *map, char *entry) {
    char *end;
    uint64_t start = strtoull(entry + (starts_with(entry, "\xef\xbb\xbf") ? 3 : 0), &end, 16);
    uint64_t size = isblank(*end) ? strtoull(end, &end, 16) : 0;
    struct jit_call *call = first_from(map, start);
    if (!isblank(*end) || !call || call->address - start >= size) return;
    char *name = end + strspn(end, " \t");
    name[strcspn(name, "\r\n")] = '\0';
    if (!*name) return;
    struct source_line line = {0};
    if (!parse_v8(name, &line)) line.symbol = name_of(without_result_type(name));
    for (; call < map->calls.rows + map->calls.count && call->address - start < size; call++)
        add_name(&call->naming, line);
}

static int64_t modified_us(const struct stat *status) {
    return status->st_mtim.tv_sec * 1000000 + status->st_mtim.tv_nsec / 1000;
}

/* Pids are used again, and anyone may write in /tmp. So the map must have been written while the
 * process lived, by its user or by root. */
static bool is_of_process(const struct stat *map, const struct trace *trace) {
    struct stat own;
    struct stat ledger;
    if (stat(trace->path, &own) != 0) return false;
    int64_t end_us = modified_us(&own);
    if (stat(ledger_path_beside(trace->path) ?: "", &ledger) == 0 && modified_us(&ledger) > end_us)
        end_us = modified_us(&ledger);
    end_us += WRITE_BACK_US;
    /* A trace's own time changes when it is sealed or copied. The map is flushed after its last
     * line. */
    if (trace->fate == FATE_EXITED && trace_last(trace)->has_time)
        end_us = trace->header.start_unix_us + trace_last(trace)->time_us + FLUSH_US;
    return (!map->st_uid || !own.st_uid || map->st_uid == own.st_uid) &&
           modified_us(map) + TICK_US >= trace->header.start_unix_us &&
           (trace->fate == FATE_RUNNING || modified_us(map) <= end_us);
}

static bool take_map(void *context, const char *path) {
    struct jit_map *map = context;
    int descriptor = open_regular(path, O_RDONLY, &(struct failure){0});
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file) return false;
    struct stat status;
    bool good = fstat(descriptor, &status) == 0 && is_of_process(&status, map->trace);
    char *entry = NULL;
    size_t capacity = 0;
    /* The JIT may be in the middle of the last line. */
    while (good && getline(&entry, &capacity, file) > 0)
        if (strchr(entry, '\n') || map->trace->fate == FATE_EXITED) read_entry(map, entry);
    free(entry);
    fclose(file);
    return good;
}

struct jit_map *jit_map_open(const struct trace *trace, const struct stacks *stacks) {
    struct jit_map *map = xcalloc(1, sizeof *map);
    map->trace = trace;
    array_each (call, &stacks->calls)
        if (!call->module && call->address) array_add(&map->calls)->address = call->address;
    array_sort(&map->calls, by_address);
    locate_under_roots(name_printf("/tmp/perf-%lld.map", (long long)trace->header.pid),
                       trace->seen_as, take_map, map);
    return map;
}

void jit_map_close(struct jit_map *map) {
    if (!map) return;
    array_each (call, &map->calls) naming_free(&call->naming);
    free(map->calls.rows);
    free(map);
}

const struct call_naming *jit_map_naming(const struct jit_map *map, uint64_t address) {
    const struct jit_call *call = first_from(map, address);
    return call && call->address == address && call->naming.lines.count ? &call->naming : NULL;
}
