#include "report/model/resume.h"

#include <sys/mman.h>

#include "report/model/stacks.h"

static bool is_of_ledger(const struct trace *trace, const struct ledger_view *view,
                         const struct snapshot *last) {
    if (trace->header.pid != view->header->pid ||
        trace->header.start_unix_us != view->header->identity.start_unix_us ||
        last->seq >= LOAD_RELAXED(view->header->next_seq) || last->defined.count != DEFINED_COUNT)
        return false;
    /* Texts start at 1, even where there are none. */
    for (size_t i = 0; i < DEFINED_COUNT; i++)
        if ((uint64_t)last->defined.rows[i] > (view_count(view, defined_sections[i]) ?: 1))
            return false;
    return true;
}

static void recall(struct writer *writer, const struct trace *trace, struct snapshot last) {
    /* The rows are wanted as they were written, and no stack is looked at. */
    last.peak_is_now = false;
    struct cells cells = {0};
    struct limits damage = {0};
    cells_load(&cells, trace, &(struct stacks){.nodes.count = UINT32_MAX}, &last, &damage);
    if (!damage.count) {
        writer->base = last.seq;
        for (size_t i = 0; i < DEFINED_COUNT; i++)
            writer->definitions.written[defined_sections[i]] = (uint32_t)last.defined.rows[i];
        array_each (cell, &cells) {
            struct figures figures = {0};
#define FROM_COUNTS(name, key, column, member, ...) figures.member = cell->counts.key;
            COUNTERS(FROM_COUNTS)
            writer_recall(writer, cell->id, (uint16_t)cell->tag, (uint16_t)cell->thread, &figures);
        }
    }
    free(damage.rows);
    free(cells.rows);
}

void resume_writer(struct writer *writer, const struct appender *appender) {
    struct trace trace = {.path = appender->path};
    if (mapping_open(&trace.file, appender->descriptor, PROT_READ) &&
        trace.file.size >= appender->whole_size &&
        trace_parse(&trace, trace.file.bytes, appender->whole_size, &(struct failure){0})) {
        trace_settle(&trace, true);
        if (!trace.may_lack_definitions && is_of_ledger(&trace, writer->view, trace_last(&trace)))
            recall(writer, &trace, *trace_last(&trace));
    }
    trace_free(&trace);
}
