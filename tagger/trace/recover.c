#include "tagger/trace/recover.h"

#include "tagger/trace/writer.h"

#include <time.h>

static struct occasion occasion_for(const struct ledger_view *view, struct recover_facts facts,
                                    const char *reason) {
    struct occasion occasion = {.reason = reason,
                                .goes_on = facts.running,
                                .rss_bytes = facts.rss_bytes,
                                .own_bytes = facts.own_bytes,
                                .resident = facts.resident,
                                .sharing = facts.sharing};
    int64_t start_us = view->header->identity.start_monotonic_us;
    struct timespec now;
    if (facts.running && start_us > 0 && clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        occasion.time_us = now.tv_sec * 1000000 + now.tv_nsec / 1000 - start_us;
    return occasion;
}

bool recover_rest(const struct ledger_view *view, bool with_header, struct recover_facts facts,
                  struct line_sink sink) {
    struct writer writer;
    writer_open(&writer, view, sink);
    /* The closing lines are spooled before the ledger is marked finished. */
    uint32_t finished = LOAD_ACQUIRE(view->header->finished);
    size_t spooled = view_count(view, SECTION_SPOOL);
    while (spooled && view->spool[spooled - 1] != '\n') spooled--;

    bool good = !with_header || writer_start(&writer, &(struct occasion){.reason = "start"});
    /* Spooled snapshots build on the trace's, so without it they are of no use. */
    if (good && spooled && !with_header) good = sink.write(sink.context, view->spool, spooled);
    if (good && (finished != ENDED_WRITTEN || with_header)) {
        struct occasion occasion = occasion_for(view, facts, finished ? "exit" : "ledger");
        int64_t seq = LOAD_RELAXED(view->header->next_seq);
        occasion.by_reader = true;
        occasion.closing = finished != ENDED_NOT;
        occasion.from_ledger = true;
        good = writer_peek(&writer, &occasion, seq > 0 ? seq : 1);
    }
    writer_close(&writer);
    return good;
}

int64_t recover_snapshot_with(struct writer *writer, struct recover_facts facts,
                              const char *label) {
    struct occasion occasion = occasion_for(writer->view, facts, "command");
    occasion.label = label;
    return writer_snapshot(writer, &occasion);
}

int64_t recover_snapshot(const struct ledger_view *view, struct recover_facts facts,
                         const char *label, struct line_sink sink) {
    struct writer writer;
    writer_open(&writer, view, sink);
    int64_t seq = recover_snapshot_with(&writer, facts, label);
    writer_close(&writer);
    return seq;
}
