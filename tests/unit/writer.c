#include "tagger/trace/writer.h"
#include "tagger/trace/recover.h"
#include "tests/support/accounts.h"
#include "tests/support/harness.h"

#include <sys/mman.h>
#include <unistd.h>

static json_t *written;

static bool collect(void *refuse, const char *lines, size_t length) {
    if (refuse && *(bool *)refuse) return false;
    for (const char *end; length; length -= (size_t)(end - lines), lines = end) {
        end = (const char *)memchr(lines, '\n', length) + 1;
        json_error_t error;
        json_t *line = json_loadb(lines, (size_t)(end - lines), 0, &error);
        cr_assert(line, "%s", error.text);
        json_array_append_new(written, line);
    }
    return true;
}

static size_t cell_rows(void) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(written); i++) {
        json_t *line = json_array_get(written, i);
        if (strcmp(string_at(line, "kind"), "cells") == 0)
            count += json_array_size(member(line, "rows"));
    }
    return count;
}

static json_t *last_diff(void) {
    return json_array_get(written, json_array_size(written) - 1);
}

static int64_t snapshot(struct writer *writer) {
    json_array_clear(written);
    return writer_snapshot(writer, &(struct occasion){.reason = "api"});
}

static void begin(void) {
    written = json_array();
}

TestSuite(writer, .init = begin);

Test(writer, a_snapshot_lists_only_the_cells_that_changed_unless_one_was_lost) {
    bool refuse = false;
    struct writer writer;
    open_accounts("");
    writer_open(&writer, &heap.ledger.view, (struct line_sink){collect, &refuse});
    struct account account = account_named("main");
    heap_count_allocation(&heap, &account, cell_tagged(&account, "still"), 4096, 100);
    cr_assert_eq(snapshot(&writer), 1);
    heap_count_allocation(&heap, &account, cell_tagged(&account, "moving"), 8192, 30);
    cr_assert_eq(snapshot(&writer), 2);
    cr_assert_eq(cell_rows(), 1);
    assert_number(last_snapshot(written), "base", 1);
    assert_number(last_diff(), "live_bytes", 30);
    refuse = true;
    cr_assert_eq(snapshot(&writer), -1);
    refuse = false;
    cr_assert_eq(snapshot(&writer), 4);
    cr_assert_eq(cell_rows(), 2);
    assert_number(last_diff(), "from", 0);
    assert_number(last_diff(), "live_bytes", 130);
}

Test(writer, the_tool_and_the_process_share_numbers_and_diffs) {
    int file = memfd_create("ledger", 0);
    cr_assert_eq(ftruncate(file, (off_t)ledger_file_size()), 0);
    open_accounts_in(file, "", 0);
    struct ledger_view outside;
    void *bytes = mmap(NULL, ledger_file_size(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cr_assert_null(ledger_view_open(&outside, bytes, ledger_file_size()));
    struct line_sink sink = {collect, NULL};
    struct writer writer;
    writer_open(&writer, &heap.ledger.view, sink);

    struct account account = account_named("main");
    heap_count_allocation(&heap, &account, cell_tagged(&account, "small"), 4096, 100);
    cr_assert_eq(recover_snapshot(&outside, (struct recover_facts){0}, NULL, sink), 1);
    free_block(&account, 4096);
    heap_count_allocation(&heap, &account, cell_tagged(&account, "large"), 8192, 70);
    cr_assert_eq(snapshot(&writer), 2);
    assert_number(last_diff(), "from", 1);
    assert_number(last_diff(), "live_bytes", -30);
    assert_string(json_array_get(member(last_diff(), "tags"), 0), "name", "small");
}

Test(writer, any_bytes_in_a_name_make_valid_json) {
    struct writer writer;
    open_accounts("");
    writer_open(&writer, &heap.ledger.view, (struct line_sink){collect, NULL});
    struct account account = account_named("main");
    const char *odd = "\"\\\n\x1b caf\xc3\xa9 \xff\xed\xa0\x80";
    heap_count_allocation(&heap, &account, cell_tagged(&account, odd), 64, 1);
    uint64_t seed = 6;
    for (uintptr_t i = 2; i < 2000; i++) {
        char name[8] = "";
        for (int at = 0; at < 7; at++) name[at] = (char)(1 + random_below(&seed, 255));
        heap_count_allocation(&heap, &account, cell_tagged(&account, name), 64 * i, 1);
    }
    cr_assert_eq(snapshot(&writer), 1);
    assert_rows_sum_to_totals(last_snapshot(written));
    row(last_snapshot(written), "tags", "\"\\\n\x1b caf\xc3\xa9 \ufffd\ufffd\ufffd\ufffd");
}
