/* From lines of text to a trace. A new kind of line is one function and one row of `kinds`. */
#include <signal.h>
#include <string.h>

#include "report/base/progress.h"
#include "report/model/keys.h"
#include "report/model/rows.h"
#include "report/model/sealed.h"

/* For tags and modules, whose ids index an array. */
enum { SMALL_ID_MAX = 1 << 20 };

/* Traces that don't state their page size were all written on x86-64. */
enum { PAGE_BYTES_UNSTATED = 4096 };

struct parser {
    struct trace *trace;
    const char *text;
    size_t length;
    struct bulk_line line;
    size_t line_number;
    size_t damaged, first_damaged;
};

static struct bulk_lines *waiting_for(struct trace *trace, int64_t seq) {
    return array_keyed(&trace->waiting, &trace->waiting_by_seq, (uint64_t)seq);
}

/* A snapshot that a reader makes from the ledger takes the next free number. A running process may
 * meanwhile have written `cells` lines under that number, so only the reader's own are kept. */
static void keep_own_cells(const struct parser *parser, struct bulk_lines *cells) {
    size_t kept = 0;
    array_each (line, cells)
        if ((uintptr_t)line->text - (uintptr_t)parser->text < parser->length)
            cells->rows[kept++] = *line;
    cells->count = kept;
}

static bool read_snapshot(struct parser *parser, json_t *line) {
    struct snapshot snapshot;
    if (!snapshot_read(&snapshot, line)) return false;
    struct bulk_lines *cells = waiting_for(parser->trace, snapshot.seq);
    snapshot.cells = *cells;
    *cells = (struct bulk_lines){0};
    if (snapshot_is(&snapshot, "ledger")) keep_own_cells(parser, &snapshot.cells);
    *array_add(&parser->trace->snapshots) = snapshot;
    return true;
}

static bool note_bulk(struct parser *parser, struct bulk_lines *lines, const json_t *line,
                      const char *key) {
    if (!has_amount(line, key)) return false;
    parser->line.number = integer_at(line, key);
    *array_add(lines) = parser->line;
    return true;
}

static bool read_cells(struct parser *parser, json_t *line) {
    return note_bulk(parser, waiting_for(parser->trace, integer_at(line, "seq")), line, "seq");
}

static bool read_names(struct parser *parser, json_t *line) {
    const json_t *rows = json_object_get(line, "rows");
    size_t first = (size_t)integer_at(line, "first");
    if (!has_amount(line, "first") || first + json_array_size(rows) > SMALL_ID_MAX) return false;
    /* A writer that starts afresh begins with the first name, and defines everything again. */
    if (!first) parser->trace->may_lack_definitions = false;
    array_reach(&parser->trace->tag_names, first + json_array_size(rows));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *text = json_string_value(json_array_get(rows, i));
        parser->trace->tag_names.rows[first + i] = text ? name_of(text) : NULL;
    }
    return true;
}

static bool read_module(struct parser *parser, json_t *line) {
    size_t id = (size_t)integer_at(line, "id");
    if (!has_amount(line, "id") || id >= SMALL_ID_MAX) return false;
    array_reach(&parser->trace->modules, id + 1);
    parser->trace->modules.rows[id] =
        (struct module){.name = name_at(line, "name"),
                        .path = name_at(line, "path"),
                        .build_id = name_at(line, "build_id"),
                        .runtime = flag_at(line, "runtime"),
                        .fingerprint = (uint64_t)integer_at(line, "fingerprint")};
    const char *file = lbasename(name_at(line, "path"));
    parser->trace->modules.rows[id].is_python =
        starts_with(file, "python") || starts_with(file, "libpython");
    return true;
}

static bool read_rules(struct parser *parser, json_t *line) {
    json_each (row, json_object_get(line, "rows"))
        if (json_is_string(row))
            *array_add(&parser->trace->rules) = name_of(json_string_value(row));
    return true;
}

static bool read_limit(struct parser *parser, json_t *line) {
    struct limit limit = limit_at(line);
    parser->trace->thinned |= limit.id == LIMIT_TRACE_THINNED;
    limits_put(&parser->trace->limits, limit);
    return true;
}

static bool read_ending(struct parser *parser, json_t *line) {
    int64_t signal = integer_at(line, "signal");
    if (signal > 0 && signal < NSIG) parser->trace->signal = (int)signal;
    return true;
}

static bool read_timeline(struct parser *parser, json_t *line) {
    json_decref(parser->trace->timeline);
    parser->trace->timeline = json_incref(line);
    return true;
}

/* A line is read at once, or else kept for later in a list of the trace, under its number. */
#define KEPT(list_, number_) .list = offsetof(struct trace, list_), .number = (number_)
static const struct {
    const char *kind;
    bool (*read)(struct parser *parser, json_t *line); /* false for a damaged line */
    size_t list;
    const char *number;
} kinds[] = {
    {"snapshot", .read = read_snapshot},  {"cells", .read = read_cells},
    {"names", .read = read_names},        {"module", .read = read_module},
    {"rules", .read = read_rules},        {"limit", .read = read_limit},
    {"ending", .read = read_ending},      {"timeline", .read = read_timeline},
    {"calls", KEPT(calls, "first")},      {"nodes", KEPT(nodes, "first")},
    {"texts", KEPT(texts, "first")},      {"script_calls", KEPT(script_calls, "first")},
    {"timing", KEPT(timings, "seq")},     {"frame", KEPT(records, "seq")},
    {"request", KEPT(records, "seq")},    {"worst", KEPT(worst, "seq")},
    {"symbols", KEPT(symbols, "module")}, {"scan", KEPT(scans, "seq")},
};

static bool read_known_kind(struct parser *parser, json_t *line) {
    const char *kind = json_string_value(json_object_get(line, "kind"));
    for (size_t i = 0; kind && i < COUNT_OF(kinds); i++) {
        if (strcmp(kind, kinds[i].kind) != 0) continue;
        if (kinds[i].read) return kinds[i].read(parser, line);
        return note_bulk(parser, (void *)((char *)parser->trace + kinds[i].list), line,
                         kinds[i].number);
    }
    return kind != NULL;
}

static struct trace_header header_of(const json_t *line) {
    return (struct trace_header){.program = name_at(line, "program"),
                                 .sample_bytes = integer_at(line, "sample_bytes"),
                                 .page_bytes = figure_at(line, "page_bytes") ?: PAGE_BYTES_UNSTATED,
                                 .run = name_at(line, "run"),
                                 .allocator = name_at(line, "allocator"),
                                 .pid = integer_at(line, "pid"),
                                 .ppid = integer_at(line, "ppid"),
                                 .start_unix_us = integer_at(line, "start_unix_us"),
                                 .pruned = figure_at(line, "pruned"),
                                 .peaks_bytes = figure_at(line, "peaks_bytes"),
                                 .forked = flag_at(line, "forked")};
}

static bool read_header(struct trace *trace, const json_t *line, struct failure *failure) {
    if (strcmp(name_at(line, "kind"), "header") != 0 || integer_at(line, "format") < 1)
        return fail(failure, "%s: not a heaptag trace: it does not start with a whole header line",
                    trace->path);
    if (integer_at(line, "format") > TRACE_FORMAT_READ)
        return fail(failure, "%s: its format, %lld, is newer than this heaptag reads (%d); upgrade",
                    trace->path, (long long)integer_at(line, "format"), TRACE_FORMAT_READ);
    trace->header = header_of(line);
    json_each (row, json_object_get(line, "overlap"))
        *array_add(&trace->overlap.steps) =
            (struct overlap_step){amount_at(row, "until_unix_us"), figure_at(row, "bytes")};
    json_each (row, json_object_get(line, "absorbed")) {
        struct trace_header image = {.program = trace->header.program,
                                     .run =
                                         name_of(json_string_value(json_array_get(row, 0)) ?: ""),
                                     .pid = json_integer_value(json_array_get(row, 1)),
                                     .start_unix_us = json_integer_value(json_array_get(row, 2))};
        *array_add(&trace->absorbed) = trace_key(&image);
    }
    return true;
}

/* `cat` of two traces, of which the first may end inside a line. A process whose disk was full may
 * repeat its own header. */
static bool starts_another_trace(const struct parser *parser, const json_t *line) {
    static const char start[] = "{\"kind\":\"header\"";
    if (!line) return memmem(parser->line.text, parser->line.length, start, strlen(start));
    const char *kind = json_string_value(json_object_get(line, "kind"));
    if (!kind || strcmp(kind, "header") != 0) return false;
    struct trace_header header = header_of(line);
    return trace_key(&header) != trace_key(&parser->trace->header);
}

static void note_damage(struct parser *parser) {
    if (!parser->damaged++) parser->first_damaged = parser->line_number;
    parser->trace->may_lack_definitions = true;
}

static bool parse_line(struct parser *parser, bool has_newline, struct failure *failure) {
    struct trace *trace = parser->trace;
    json_error_t error = {0};
    json_t *line = rows_line_head(&parser->line);
    if (!line && has_newline) line = rows_record_head(&parser->line);
    if (!line) line = json_loadb(parser->line.text, parser->line.length, 0, &error);
    if (!line && json_error_code(&error) == json_error_stack_overflow)
        return fail(failure, "%s: line %zu is nested too deeply to be part of a trace", trace->path,
                    parser->line_number);

    bool good = true;
    if (!trace->header.program)
        good = read_header(trace, line, failure);
    else if (starts_another_trace(parser, line))
        good = fail(failure,
                    "%s: a second trace starts in line %zu; give each process a file of its own, "
                    "and name their folder",
                    trace->path, parser->line_number);
    else if (!line && !has_newline)
        limits_add(&trace->limits, LIMIT_TRACE_TRUNCATED,
                   "the trace is cut off in line %zu; the lines before it are used",
                   parser->line_number);
    else if (!read_known_kind(parser, line))
        note_damage(parser);
    json_decref(line);
    return good;
}

static bool is_blank(const char *text, size_t length) {
    while (length && (text[length - 1] == ' ' || text[length - 1] == '\t')) length--;
    return length == 0;
}

static bool parse_lines(struct parser *parser, struct failure *failure) {
    const char *text = parser->text;
    size_t length = parser->length;
    size_t at = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (at < length) {
        progress_show("reading the trace", at, length);
        parser->line_number++;
        size_t window = length - at > TRACE_LINE_MAX ? TRACE_LINE_MAX + 1 : length - at;
        const char *newline = memchr(text + at, '\n', window);
        size_t size = newline ? (size_t)(newline - (text + at)) : window;
        if (size > TRACE_LINE_MAX)
            return fail(failure, "%s: line %zu is too long to be part of a trace (over %d MB)",
                        parser->trace->path, parser->line_number, TRACE_LINE_MAX >> 20);
        bool carriage_return = size && text[at + size - 1] == '\r';
        parser->line = (struct bulk_line){.text = text + at, .length = size - carriage_return};
        at += size + 1;
        for (size_t torn; (torn = sealed_torn_length(parser->line.text, parser->line.length));) {
            parser->line.text += torn;
            parser->line.length -= torn;
        }
        if (is_blank(parser->line.text, parser->line.length)) continue;
        if (!parse_line(parser, newline != NULL, failure)) return false;
    }
    return true;
}

bool trace_parse(struct trace *trace, const char *text, size_t length, struct failure *failure) {
    struct parser parser = {.trace = trace, .text = text, .length = length};
    trace->text_size += length;
    bool good = parse_lines(&parser, failure);

    if (parser.damaged)
        limits_add(&trace->limits, LIMIT_TRACE_DAMAGED,
                   "line %zu of the trace is damaged; %zu in all skipped", parser.first_damaged,
                   parser.damaged);
    if (good && !trace->header.program)
        return fail(failure,
                    "%s: the file is empty, as when its process is killed before heaptag's first "
                    "write, or the disk is full",
                    trace->path);
    return good;
}
