#include "tagger/trace/definitions.h"

#include "tagger/rules/settings.h"

enum { TRACE_FORMAT = 1 };

static const char *stacks_mode_name(unsigned mode) {
    for (unsigned i = 0; stacks_mode_names[i]; i++)
        if (i == mode) return stacks_mode_names[i];
    return "unknown";
}

void definitions_write_header(struct lines *lines, const struct ledger_view *view) {
    const struct identity *identity = &view->header->identity;
    line_begin(lines, "header");
    put_number(lines, "format", TRACE_FORMAT);
    PUT_FIELD(lines, "program", identity->program);
    put_number(lines, "pid", view->header->pid);
    put_number(lines, "ppid", identity->ppid);
    PUT_FIELD(lines, "run", identity->run);
    put_number(lines, "start_unix_us", identity->start_unix_us);
    put_number(lines, "page_bytes", (int64_t)PAGE_BYTES);
    put_boolean(lines, "forked", identity->forked);
    PUT_STRING(lines, "stacks", stacks_mode_name(identity->stacks_mode));
    if (identity->sample_bytes) put_number(lines, "sample_bytes", identity->sample_bytes);
    PUT_FIELD(lines, "allocator", identity->allocator);
    line_end(lines);

    uint32_t rule_count = view_count(view, SECTION_RULES);
    if (!rule_count) return;
    line_begin(lines, "rules");
    put_begin_array(lines, "rows");
    for (uint32_t i = 0; i < rule_count; i++) PUT_FIELD(lines, NULL, view->rules[i].text);
    put_end_array(lines);
    line_end(lines);
}

static void write_names(struct lines *lines, const struct ledger_view *view, uint32_t *next,
                        uint32_t count) {
    struct row_lines table = {lines, "names", "first", false};
    for (; *next < count; ++*next) {
        row_lines_next(&table, *next);
        PUT_FIELD(lines, NULL, view->tags[*next].name);
    }
    row_lines_end(&table);
}

static void write_fingerprint(struct lines *lines, const struct module_record *module) {
    uint64_t fingerprint;
    memcpy(&fingerprint, module->build_id, sizeof fingerprint);
    if (fingerprint) put_number(lines, "fingerprint", (int64_t)fingerprint);
}

static void write_modules(struct lines *lines, const struct ledger_view *view, uint32_t *next,
                          uint32_t count) {
    for (; *next < count; ++*next) {
        if (!*next) continue;
        const struct module_record *module = &view->modules[*next];
        char build_id[2 * sizeof module->build_id + 1];
        struct text hex = TEXT_IN(build_id);
        if (module->build_id_length <= sizeof module->build_id)
            text_hex(&hex, module->build_id, module->build_id_length);
        line_begin(lines, "module");
        put_number(lines, "id", *next);
        PUT_FIELD(lines, "name", module->name);
        PUT_FIELD(lines, "path", module->path);
        PUT_STRING(lines, "build_id", build_id);
        if (!module->build_id_length) write_fingerprint(lines, module);
        put_boolean(lines, "runtime", module->runtime);
        line_end(lines);
    }
}

static void write_texts(struct lines *lines, const struct ledger_view *view, uint32_t *next,
                        uint32_t count) {
    struct row_lines table = {lines, "texts", "first", false};
    if (!*next) *next = 1;
    while (*next < count) {
        size_t length = strnlen(view->texts + *next, count - *next);
        row_lines_next(&table, *next);
        put_begin_array(lines, NULL);
        put_number(lines, NULL, *next);
        put_text(lines, NULL, view->texts + *next, length);
        put_end_array(lines);
        *next += (uint32_t)length + 1;
    }
    row_lines_end(&table);
}

static void write_script_calls(struct lines *lines, const struct ledger_view *view, uint32_t first,
                               uint32_t count) {
    struct row_lines table = {lines, "script_calls", "first", false};
    for (uint32_t id = first; id < count; id++) {
        const struct call_record *call = &view->calls[id];
        if (call->name_text)
            row_lines_add(
                &table, id,
                (int64_t[]){id, call->name_text, (int64_t)call->file_text, (int64_t)call->line}, 4);
    }
    row_lines_end(&table);
}

static void write_calls(struct lines *lines, const struct ledger_view *view, uint32_t *next,
                        uint32_t count) {
    write_script_calls(lines, view, *next, count);
    struct row_lines table = {lines, "calls", "first", false};
    for (; *next < count; ++*next) {
        struct call_record call = view->calls[*next];
        if (call.name_text) call.address = call.function = 0;
        row_lines_add(&table, *next,
                      (int64_t[]){call.module, (int64_t)call.address, (int64_t)call.function}, 3);
    }
    row_lines_end(&table);
}

/* As `heaptag seal` would write them: one symbol, which is also the one place. */
static void write_exports(struct lines *lines, const struct ledger_view *view, uint32_t *next,
                          uint32_t count) {
    for (; *next < count; ++*next) {
        struct export_record export = view->exports[*next];
        uint32_t texts = view_count(view, SECTION_TEXTS);
        if (export.call >= view_count(view, SECTION_CALLS) || export.name_text >= texts) continue;
        line_begin(lines, "symbols");
        put_number(lines, "module", view->calls[export.call].module);
        put_begin_array(lines, "strings");
        put_text(lines, NULL, view->texts + export.name_text, texts - export.name_text);
        put_end_array(lines);
        put_begin_array(lines, "rows");
        put_begin_array(lines, NULL);
        put_number(lines, NULL, (int64_t)view->calls[export.call].address);
        text_add(&lines->text, ",0,[1],[[1,0,0,0]]");
        put_end_array(lines);
        put_end_array(lines);
        line_end(lines);
    }
}

/* A node that another thread is still making is a gap, and the next snapshot starts again there. */
static void write_nodes(struct lines *lines, const struct ledger_view *view, uint32_t *next,
                        uint32_t count) {
    struct row_lines table = {lines, "nodes", "first", false};
    uint32_t first_gap = count;
    for (uint32_t id = *next; id < count; id++) {
        uint64_t node = LOAD_ACQUIRE(view->nodes[id]);
        if (node >> 32 >= view_count(view, SECTION_CALLS)) node = 0;
        if (!node && id && id < first_gap) first_gap = id;
        row_lines_add(&table, id, (int64_t[]){(uint32_t)node, (int64_t)(node >> 32)}, 2);
    }
    row_lines_end(&table);
    *next = first_gap;
}

void definitions_write(struct lines *lines, const struct ledger_view *view,
                       struct definitions *definitions) {
    /* Counted in this order, each table covers all that the ones before it refer to. */
    uint32_t nodes = view_count(view, SECTION_NODES);
    uint32_t exports = view_count(view, SECTION_EXPORTS);
    uint32_t calls = view_count(view, SECTION_CALLS);
    uint32_t texts = view_count(view, SECTION_TEXTS);
    uint32_t modules = view_count(view, SECTION_MODULES);
    uint32_t names = view_count(view, SECTION_TAGS);
    write_names(lines, view, &definitions->written[SECTION_TAGS], names);
    write_modules(lines, view, &definitions->written[SECTION_MODULES], modules);
    write_texts(lines, view, &definitions->written[SECTION_TEXTS], texts);
    write_calls(lines, view, &definitions->written[SECTION_CALLS], calls);
    write_exports(lines, view, &definitions->written[SECTION_EXPORTS], exports);
    write_nodes(lines, view, &definitions->written[SECTION_NODES], nodes);
}
