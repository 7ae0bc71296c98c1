/* The range map against a table of pages, and the recorder on a clock of the test's own. */
#include "tagger/trace/memory.h"
#include "tagger/memory/mappings.h"
#include "tagger/memory/recorder.h"
#include "tagger/rules/settings.h"
#include "tests/support/accounts.h"
#include "tests/support/harness.h"

enum { PAGES = 300, OWNERS = 4, SECOND = 1000000 };

Test(range_map, it_agrees_with_a_table_of_every_pages_owner) {
    static struct range_map map;
    open_accounts("");
    range_map_open(&map, &heap.ledger);
    struct account account = account_named("main");
    uint32_t cells[OWNERS] = {0}; /* the first is the allocator */
    for (int i = 1; i < OWNERS; i++) cells[i] = cell_tagged(&account, text("tag %d", i));
    uint32_t owners[PAGES] = {0};
    const struct ledger_view *view = &heap.ledger.view;
    uint64_t seed = 1;
    int64_t peak = 0;
    for (int round = 0; round < 3000; round++) {
        uint64_t first = 1 + random_below(&seed, PAGES - 40);
        uint64_t count = 1 + random_below(&seed, round % 5 ? 6 : 39);
        size_t size = count * PAGE_BYTES - random_below(&seed, PAGE_BYTES);
        bool maps = random_below(&seed, 2);
        uint32_t cell = maps ? cells[random_below(&seed, OWNERS)] : 0;
        if (maps)
            range_map_add(&map, first * PAGE_BYTES, size, cell, MAPPING_ANONYMOUS);
        else
            range_map_remove(&map, first * PAGE_BYTES, size);
        while (count--) owners[first + count] = cell;

        int64_t total = 0;
        int64_t at_peak = 0;
        for (uint32_t id = 1; id < view_count(view, SECTION_MAPPINGS); id++) {
            const struct mapping_record *record = &view->mappings[id];
            int64_t bytes = 0;
            for (int page = 0; page < PAGES; page++)
                bytes += owners[page] == record->cell ? (int64_t)PAGE_BYTES : 0;
            assert(record->live_bytes == bytes);
            total += bytes;
            at_peak +=
                record->peak_number == view->mappings->peak_number ? record->at_peak_bytes : bytes;
        }
        if (total > peak) peak = total;
        assert(at_peak == peak);
    }
    cr_assert_gt(peak, 0);
    cr_assert_arr_eq(view->ranges, map.ranges.start, map.range_count * sizeof *view->ranges);
}

static bool parse_line(void *line, const char *bytes, size_t length) {
    *(json_t **)line = json_loadb(bytes, length, 0, NULL);
    return true;
}

static json_t *written_timeline(void) {
    json_t *line = NULL;
    struct lines lines;
    lines_open(&lines, (struct line_sink){parse_line, &line});
    memory_write_timeline(&lines, &heap.ledger.view, view_count(&heap.ledger.view, SECTION_CELLS));
    cr_assert(lines_flush(&lines) && line);
    static json_t *volatile kept;
    return kept = line;
}

/* The figure at each time must be that of a leak of 100 B a minute. */
static void assert_even_and_true(json_t *times, json_t *figures, size_t first, size_t count,
                                 int64_t end_us) {
    cr_assert_eq(json_array_size(times), count);
    int64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t time_us = json_integer_value(json_array_get(times, i));
        cr_assert(time_us > before && time_us - before <= 2 * end_us / (int64_t)(count - 1));
        cr_assert_eq(json_integer_value(json_array_get(figures, first + i)),
                     time_us / SECOND / 60 * 100);
        before = time_us;
    }
    cr_assert_eq(before, end_us);
}

Test(recorder, three_weeks_fit_in_the_same_space_evenly_spread) {
    static struct recorder recorder;
    open_accounts("");
    recorder_open(&recorder, &heap);
    struct account account = account_named("main");
    uint32_t cell = cell_tagged(&account, "leak");
    const int64_t minutes = INT64_C(3) * 7 * 24 * 60;
    for (int64_t minute = 1; minute <= minutes; minute++) {
        heap_count_allocation(&heap, &account, cell, (uintptr_t)minute * 128, 100);
        assert(recorder_step(&recorder, minute * 60 * SECOND, (struct point_rss){2, 1, 0}));
    }
    json_t *line = written_timeline();
    json_t *stacks = member(line, "stacks");
    for (size_t i = 0; i < POINTS_MAX; i++)
        cr_assert_eq(json_integer_value(json_array_get(member(line, "allocs"), i)) * 60 * SECOND,
                     json_integer_value(json_array_get(member(line, "time_us"), i)));
    assert_even_and_true(member(line, "time_us"), member(row(line, "tags", "leak"), "live_bytes"),
                         0, POINTS_MAX, minutes * 60 * SECOND);
    assert_even_and_true(member(stacks, "time_us"), json_array_get(member(stacks, "rows"), 0), 5,
                         HISTORY_POINTS, minutes * 60 * SECOND);
}

Test(recorder, a_busy_minute_keeps_its_points_through_an_idle_day) {
    struct slots slots = {0};
    for (int64_t second = 1; second <= 86400; second++) {
        int64_t busy_seconds = second < 600 ? 0 : second < 660 ? second - 600 : 60;
        slots_take(&slots, HISTORY_POINTS);
        slots_append(&slots, (struct slot){second * SECOND, second + busy_seconds * 1000000, 0});
    }
    int busy = 0;
    for (uint32_t i = 0; i < slots.count; i++)
        busy += slots.rows[i].time_us >= INT64_C(600) * SECOND &&
                slots.rows[i].time_us <= INT64_C(660) * SECOND;
    cr_assert(busy >= 8 && busy <= 12, "%d, where a third of the points is due", busy);
}

Test(recorder, many_cells_are_read_in_slices_and_frees_by_other_threads_count) {
    static struct recorder recorder;
    open_accounts("");
    recorder_open(&recorder, &heap);
    struct account account = account_named("main");
    struct account other = account_named("other");
    uint32_t call = call_in("shop", 1, false);
    uint32_t node = 0;
    for (uintptr_t i = 1; i <= RECORDER_SLICE_CELLS; i++) {
        node = stacks_node(&heap, node, call);
        heap_count_allocation(&heap, &account,
                              stacks_cell(&heap, &account, node, (union context){0}), i * 32, 10);
    }
    free_block(&other, 32);
    cr_assert_not(recorder_step(&recorder, SECOND, (struct point_rss){0}));
    cr_assert(recorder_step(&recorder, SECOND + 1, (struct point_rss){0}));
    cr_assert_eq(json_integer_value(json_array_get(member(written_timeline(), "live_bytes"), 0)),
                 10 * (RECORDER_SLICE_CELLS - 1));
}

Test(recorder, work_keeps_to_its_share_even_after_a_long_rest) {
    struct pace pace = {.share = 500};
    const int64_t start_us = INT64_C(1000000) * SECOND;
    int64_t now_us = start_us;
    for (int i = 0; i < 1000; i++) {
        int64_t next_us = pace_charge(&pace, now_us, 1000);
        if (next_us > now_us) now_us = next_us;
    }
    cr_assert_eq(now_us - start_us, INT64_C(499) * SECOND);
}

/* -1 for a value that is refused. */
static int64_t interval_of(const char *value) {
    struct settings settings = default_settings;
    const struct setting *setting = setting_table;
    while (strcmp(setting->variable, "HEAPTAG_INTERVAL") != 0) setting++;
    return setting->parse(&settings, value) ? settings.interval_us : -1;
}

Test(interval, it_is_a_time_with_a_unit_or_zero) {
    cr_assert_eq(interval_of("250ms"), 250000);
    cr_assert_eq(interval_of("1.5 S"), 1500000);
    cr_assert_eq(interval_of("5m"), 300 * SECOND);
    cr_assert_eq(interval_of("2h"), INT64_C(7200) * SECOND);
    cr_assert_eq(interval_of("1d"), INT64_C(86400) * SECOND);
    cr_assert_eq(interval_of("0"), 0);
    cr_assert_eq(interval_of("0s"), 0);
    const char *const refused[] = {"",      "10",     "s",      "-1s",
                                   "0.1ms", "1.2.3s", "5 laps", "99999999999h"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        cr_assert_eq(interval_of(refused[i]), -1, "%s", refused[i]);
}
