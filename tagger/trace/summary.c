#include "tagger/trace/summary.h"

#include "tagger/format/counters.h"
#include "tagger/rules/rules.h"
#include "tagger/trace/hooks.h"
#include "tagger/trace/memory.h"

struct ranked {
    int64_t bytes;
    uint32_t tag;
};

static uint64_t magnitude(int64_t bytes) {
    return bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
}

static bool ranks_before(struct ranked left, struct ranked right) {
    if (magnitude(left.bytes) == magnitude(right.bytes)) return left.tag < right.tag;
    return magnitude(left.bytes) > magnitude(right.bytes);
}

/* A Shell sort, largest first: qsort allocates. */
static void rank(struct ranked *rows, uint32_t count) {
    static const uint32_t gaps[] = {701, 301, 132, 57, 23, 10, 4, 1};
    for (size_t round = 0; round < sizeof gaps / sizeof *gaps; round++) {
        uint32_t gap = gaps[round];
        for (uint32_t i = gap; i < count; i++) {
            struct ranked row = rows[i];
            uint32_t at = i;
            for (; at >= gap && ranks_before(row, rows[at - gap]); at -= gap)
                rows[at] = rows[at - gap];
            rows[at] = row;
        }
    }
}

static void write_figures(struct lines *lines, const struct figures *figures, bool total) {
#define VALUE(name, key, column, member, ...) figures->member,
    const int64_t values[] = {COUNTERS(VALUE)};
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        put_number(lines, total ? counter_key_of_total(id) : counters[id].key, values[id]);
}

static void write_tags(struct lines *lines, const struct ledger_view *view,
                       const struct census *census) {
    struct ranked rows[census->tag_count + 1];
    uint32_t count = 0;
    for (uint32_t tag = 0; tag < census->tag_count; tag++)
        if (census->tags[tag].allocated[BLOCKS])
            rows[count++] = (struct ranked){census->tags[tag].live[BYTES], tag};
    rank(rows, count);
    put_begin_array(lines, "tags");
    for (uint32_t i = 0; i < count; i++) {
        put_begin_object(lines, NULL);
        PUT_FIELD(lines, "name", view->tags[rows[i].tag].name);
        write_figures(lines, &census->tags[rows[i].tag], false);
        put_end_object(lines);
    }
    put_end_array(lines);
}

static void write_threads(struct lines *lines, const struct ledger_view *view,
                          const struct census *census) {
    put_begin_array(lines, "threads");
    for (uint32_t id = 0; id < census->thread_count; id++) {
        if (!census->threads[id].allocated[BLOCKS]) continue;
        const struct thread_record *thread = &view->threads[id];
        char name[THREAD_NAME_BYTES];
        view_thread_name(thread, name);
        put_begin_object(lines, NULL);
        PUT_STRING(lines, "name", name);
        put_number(lines, "id", id);
        put_number(lines, "tid", LOAD_RELAXED(thread->tid));
        put_boolean(lines, "finished", LOAD_RELAXED(thread->finished));
        put_number(lines, "count", LOAD_RELAXED(thread->count));
        write_figures(lines, &census->threads[id], false);
        put_end_object(lines);
    }
    put_end_array(lines);
}

static void write_sizes(struct lines *lines, const struct ledger_view *view,
                        const struct census *census) {
    uint64_t allocs[SIZE_CLASSES] = {0};
    for (uint32_t id = 0; id < census->thread_count; id++)
        for (unsigned bits = 0; bits < SIZE_CLASSES; bits++)
            allocs[bits] += LOAD_RELAXED(view->threads[id].sizes[bits]);
    put_begin_array(lines, "sizes");
    for (unsigned bits = 0; bits < SIZE_CLASSES; bits++) {
        if (!allocs[bits]) continue;
        put_begin_object(lines, NULL);
        put_number(lines, "up_to_bytes", (INT64_C(1) << bits) - 1);
        put_number(lines, "allocs", (int64_t)allocs[bits]);
        put_end_object(lines);
    }
    put_end_array(lines);
}

static void write_inheritance(struct lines *lines, amount at_fork, amount live) {
    put_number(lines, "bytes", at_fork[BYTES]);
    put_number(lines, "blocks", at_fork[BLOCKS]);
    put_number(lines, "live_bytes", live[BYTES]);
    put_number(lines, "live_blocks", live[BLOCKS]);
}

static void write_inherited(struct lines *lines, const struct ledger_view *view) {
    uint32_t count = view_count(view, SECTION_INHERITED);
    if (!count || count > view_count(view, SECTION_TAGS)) return;
    amount all_at_fork = {0};
    amount all_live = {0};
    put_begin_object(lines, "inherited");
    put_begin_array(lines, "tags");
    for (uint32_t tag = 0; tag < count; tag++) {
        amount at_fork = view->inherited[tag].at_fork;
        amount live = amount_less(at_fork, amount_load(&view->inherited[tag].freed));
        if (!at_fork[BLOCKS]) continue;
        all_at_fork = amount_sum(all_at_fork, at_fork);
        all_live = amount_sum(all_live, live);
        put_begin_object(lines, NULL);
        PUT_FIELD(lines, "name", view->tags[tag].name);
        write_inheritance(lines, at_fork, live);
        put_end_object(lines);
    }
    put_end_array(lines);
    write_inheritance(lines, all_at_fork, all_live);
    put_end_object(lines);
}

static void write_limit(struct lines *lines, const struct limit_record *limit) {
    put_begin_object(lines, NULL);
    PUT_FIELD(lines, "code", limit->code);
    PUT_FIELD(lines, "text", limit->text);
    put_end_object(lines);
}

static void write_unmatched_rule(struct lines *lines, const struct rule_record *rule) {
    if (rule_is_for_answers(rule->kind) || LOAD_RELAXED(rule->matched)) return;
    struct limit_record limit = limit_record_of(LIMIT_RULE_UNMATCHED);
    struct text text = TEXT_IN(limit.text);
    text_add(&text, "this rule matched nothing: ");
    text_bytes(&text, rule->text, strnlen(rule->text, sizeof rule->text));
    write_limit(lines, &limit);
}

static void write_limits(struct lines *lines, const struct ledger_view *view, int64_t seq) {
    put_begin_array(lines, "limits");
    for (uint32_t i = 0; i < view_count(view, SECTION_LIMITS); i++)
        write_limit(lines, &view->limits[i]);
    for (uint32_t i = 0; seq && i < view_count(view, SECTION_RULES); i++)
        write_unmatched_rule(lines, &view->rules[i]);
    if (seq) hooks_write_limits(lines, view, write_limit);
    put_end_array(lines);
}

static void write_known(struct lines *lines, const char *key, uint64_t number) {
    if (number) put_number(lines, key, (int64_t)number);
}

static void write_occasion(struct lines *lines, const struct occasion *occasion) {
    write_known(lines, "rss_bytes", occasion->rss_bytes);
    write_known(lines, "own_bytes", occasion->own_bytes);
    write_known(lines, "pss_bytes", (uint64_t)occasion->sharing.pss_bytes);
    if (occasion->sharing.files_bytes > 0)
        put_number(lines, "files_shared_bytes", occasion->sharing.files_bytes);
    if (occasion->allocator_held_bytes) {
        put_begin_object(lines, "allocator");
        put_number(lines, "allocated_bytes", (int64_t)occasion->allocator_allocated_bytes);
        put_number(lines, "held_bytes", (int64_t)occasion->allocator_held_bytes);
        put_end_object(lines);
    }
    if (occasion->stacks_checked) {
        put_begin_object(lines, "stack_check");
        put_number(lines, "stacks", (int64_t)occasion->stacks_checked);
        put_number(lines, "differences", (int64_t)occasion->stacks_different);
        put_end_object(lines);
    }
}

void summary_write_snapshot(struct lines *lines, const struct ledger_view *view,
                            const struct census *census, const struct occasion *occasion,
                            int64_t seq, int64_t base) {
    /* Each thread has a balance that it has not published, so the peak may be off in either
     * direction. */
    int64_t threads = seq ? LOAD_RELAXED(view->header->most_threads) : 0;
    line_begin(lines, "snapshot");
    put_number(lines, "seq", seq);
    PUT_STRING(lines, "reason", occasion->reason);
    if (occasion->label) put_text(lines, "label", occasion->label, NAME_MAX_BYTES);
    if (occasion->time_us > 0 || !seq) put_number(lines, "time_us", occasion->time_us);
    write_figures(lines, &census->total, true);
    put_number(lines, "peak_error_bytes", threads > 1 ? 2 * threads * BALANCE_BATCH : 0);
    put_boolean(lines, "peak_is_now", census->peak_is_now);
    write_known(lines, "base", (uint64_t)base);
    if (occasion->defined) {
        put_begin_array(lines, "defined");
        for (size_t i = 0; i < DEFINED_COUNT; i++)
            put_number(lines, NULL, occasion->defined->written[defined_sections[i]]);
        put_end_array(lines);
    }
    write_occasion(lines, occasion);
    memory_write_resident(lines, view, &occasion->resident,
                          occasion->by_reader && !occasion->rss_bytes);
    if (seq) memory_write_mapped(lines, view, census->cell_count);
    write_tags(lines, view, census);
    write_threads(lines, view, census);
    write_sizes(lines, view, census);
    write_inherited(lines, view);
    if (seq) hooks_write_rows(lines, view);
    write_limits(lines, view, seq);
    line_end(lines);
}

/* The tags that differ from snapshot `from`; or -1 if its marks are not, or no longer, there. */
static int64_t find_changes(const struct ledger_view *view, const struct census *census,
                            int64_t from, struct ranked *rows) {
    if (from && atomic_load(&view->header->marked_seq[from & 1]) != from) return -1;
    int64_t count = 0;
    for (uint32_t tag = 0; tag < census->tag_count; tag++) {
        amount before = {0, from ? atomic_load(&view->tags[tag].marks[from & 1]) : 0};
        int64_t change = amount_less(census->tags[tag].live, before)[BYTES];
        if (change) rows[count++] = (struct ranked){change, tag};
    }
    return from && atomic_load(&view->header->marked_seq[from & 1]) != from ? -1 : count;
}

void summary_write_diff(struct lines *lines, const struct ledger_view *view,
                        const struct census *census, const struct occasion *occasion, int64_t seq) {
    struct ranked rows[census->tag_count + 1];
    int64_t from = occasion->closing ? 0 : seq - 1;
    int64_t count = find_changes(view, census, from, rows);
    if (count < 0) count = find_changes(view, census, from = 0, rows);
    rank(rows, (uint32_t)count);
    uint64_t total = 0;
    for (int64_t i = 0; i < count; i++) total += (uint64_t)rows[i].bytes;

    line_begin(lines, "diff");
    put_number(lines, "from", from);
    put_number(lines, "to", seq);
    put_number(lines, "live_bytes", (int64_t)total);
    put_begin_array(lines, "tags");
    for (int64_t i = 0; i < count; i++) {
        put_begin_object(lines, NULL);
        PUT_FIELD(lines, "name", view->tags[rows[i].tag].name);
        put_number(lines, "live_bytes", rows[i].bytes);
        put_end_object(lines);
    }
    put_end_array(lines);
    line_end(lines);
}

void summary_mark(const struct ledger_view *view, const struct census *census, int64_t seq) {
    atomic_store(&view->header->marked_seq[seq & 1], 0);
    for (uint32_t tag = 0; tag < census->tag_count; tag++)
        STORE_RELEASE(view->tags[tag].marks[seq & 1], census->tags[tag].live[BYTES]);
    atomic_store(&view->header->marked_seq[seq & 1], seq);
}
