/* From a process image's files to a trace. */
#include <string.h>
#include <unistd.h>

#include "report/model/ledger_file.h"
#include "report/model/trace.h"
#include "report/model/trace_text.h"

/* With its newline; 0 if there is no whole line. */
static size_t first_line_length(const struct mapping *text) {
    size_t window = text->size < TRACE_LINE_MAX ? text->size : TRACE_LINE_MAX;
    const char *newline = window ? memchr(text->bytes, '\n', window) : NULL;
    return newline ? (size_t)(newline - text->bytes) + 1 : 0;
}

/* A running process may be in the middle of a write, and its ledger has all that is in that line.
 */
static size_t length_to_read(const struct mapping *text, bool running) {
    const char *newline = running && text->size ? memrchr(text->bytes, '\n', text->size) : NULL;
    return newline ? (size_t)(newline - text->bytes) + 1 : text->size;
}

static bool is_lost(const char *path) {
    struct mapping text = {0};
    struct limits ignored = {0};
    bool lost = !trace_text_open(&text, path, TEXT_FIRST_LINE, &ignored, &(struct failure){0}) ||
                !first_line_length(&text);
    free(ignored.rows);
    mapping_close(&text);
    return lost;
}

struct recovery {
    struct residence residence;
    size_t length;
    bool running, has_header;
};

static bool recover(struct trace *trace, const char *path, struct recovery *recovery,
                    struct failure *failure) {
    struct ledger_file ledger;
    if (!ledger_file_open(&ledger, path, false, failure)) return false;
    ledger.residence = recovery->residence;
    if (ledger.running && !ledger.residence.pid) ledger_file_survey(&ledger);
    trace->seen_as = ledger.residence.pid;
    bool lost = is_lost(trace->path);
    size_t length = 0;
    bool good = ledger_file_rest(&ledger, lost, &trace->recovered, &length, failure);
    if (good)
        *recovery =
            (struct recovery){.length = length, .running = ledger.running, .has_header = lost};
    ledger_file_close(&ledger);
    return good;
}

/* The ledger is read first. The other way round, a process that exits in between would seem to
 * have neither an ending nor a ledger. */
bool trace_load(struct trace *trace, const char *path, struct residence residence,
                struct failure *failure) {
    const char *ledger_path = ledger_path_beside(path);
    bool ledger_named = ends_with(path, ".live");
    *trace = (struct trace){.path = ledger_named ? trace_path_beside(path) : name_of(path)};

    struct recovery recovery = {.residence = residence};
    if (ledger_path && !recover(trace, ledger_path, &recovery, failure)) {
        if (ledger_named && is_lost(trace->path)) return false;
        if (access(ledger_path, F_OK) == 0)
            limits_add(&trace->limits, LIMIT_LEDGER_UNREADABLE, "the ledger is not used: %s",
                       failure->text);
        else if (access(name_printf("%s.gz", ledger_path), F_OK) == 0)
            limits_add(&trace->limits, LIMIT_LEDGER_UNREADABLE,
                       "the ledger is not used: %s.gz is compressed; gunzip it", ledger_path);
    }
    if (recovery.has_header) {
        trace->path = ledger_path;
        limits_add(&trace->limits, LIMIT_TRACE_LOST,
                   "the trace is missing, empty or unreadable; only the ledger is used");
    } else if (!trace_text_open(&trace->file, trace->path, TEXT_WHOLE, &trace->limits, failure) ||
               !trace_parse(trace, trace->file.bytes,
                            length_to_read(&trace->file, recovery.running), failure)) {
        return false;
    }
    if (!trace_parse(trace, trace->recovered, recovery.length, failure)) return false;
    trace_settle(trace, recovery.running);
    return true;
}

bool trace_load_ledger(struct trace *trace, const struct ledger_file *ledger,
                       struct failure *failure) {
    *trace = (struct trace){.path = ledger->path};
    size_t length = 0;
    if (!ledger_file_rest(ledger, true, &trace->recovered, &length, failure) ||
        !trace_parse(trace, trace->recovered, length, failure))
        return false;
    trace_settle(trace, true);
    return true;
}

bool trace_load_header(struct trace_header *header, struct map *absorbed, const char *path,
                       struct failure *failure) {
    struct trace trace = {.path = path};
    bool good = trace_text_open(&trace.file, path, TEXT_FIRST_LINE, &trace.limits, failure) &&
                trace_parse(&trace, trace.file.bytes, first_line_length(&trace.file), failure);
    if (!good) {
        trace_free(&trace);
        good = trace_load(&trace, path, (struct residence){0}, failure);
    }
    *header = trace.header;
    array_each (key, &trace.absorbed) *map_slot(absorbed, *key) = 1;
    trace_free(&trace);
    return good;
}
