#include <criterion/criterion.h>

#include "report/answers/check/budget.h"
#include "tests/support/files.h"

Test(budgets, amounts_are_read_as_people_type_them) {
    static const struct {
        const char *text;
        enum unit unit;
        long long value;
    } cases[] = {{"64MB", UNIT_BYTES, 64 << 20},
                 {"64 MiB", UNIT_BYTES, 64 << 20},
                 {"1.5g", UNIT_BYTES, 3 << 29},
                 {" .5 Kb ", UNIT_BYTES, 512},
                 {"512Mi", UNIT_BYTES, 1 << 29},
                 {"1,048,576 B", UNIT_BYTES, 1 << 20},
                 {"0", UNIT_BYTES, 0},
                 {"10k", UNIT_COUNT, 10000},
                 {"1_000", UNIT_COUNT, 1000},
                 {"16.7ms", UNIT_NS, 16700000},
                 {"250 \u00b5s", UNIT_NS, 250000},
                 {"2 S", UNIT_NS, 2000000000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct amount amount;
        cr_assert_null(amount_parse(&amount, cases[i].text, cases[i].unit), "%s", cases[i].text);
        cr_assert(amount.value == cases[i].value && !amount.relative, "%s", cases[i].text);
    }
}

Test(budgets, a_doubtful_amount_is_refused) {
    static const char *const sizes[] = {"",      "MB",    "1,5g",     "1,500 MB", "0,500",
                                        "1.2.3", "1 2",   "1e3",      "nan",      "5ms",
                                        "64MBs", "1k|kb", "9999999t", "0x10"};
    struct amount amount;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        cr_assert_not_null(amount_parse(&amount, sizes[i], UNIT_BYTES), "%s", sizes[i]);
    cr_assert_not_null(amount_parse(&amount, "16", UNIT_NS), "a time needs its unit");
}

Test(budgets, every_way_to_save_a_line_means_the_same) {
    static const char *const files[] = {
        "live sorted sets=2k", "\ufeff# Limits\r\n\r\nLIVE \"sorted sets\" = 2 KB # why\r\n",
        "\t--live\u00a0sorted sets=2048\r", "live:\t\"sorted sets\"\t2\u00a0KiB\n\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct budgets budgets = {0};
        struct failure failure = {""};
        cr_assert(budgets_add_file(&budgets, write_file("file", files[i]), &failure), "%s",
                  failure.text);
        cr_assert(budgets.count == 1 && budgets.rows->gauge == GAUGE_LIVE &&
                  budgets.rows->amount.value == 2048);
        cr_assert_str_eq(budgets.rows->name, "sorted sets");
        free(budgets.rows);
    }
}

Test(budgets, a_wrong_file_names_its_line_and_fault) {
    static const char *const cases[][2] = {
        {"peak 1g\r\npeek 1g", "file:2: `peek` is no kind of budget"},
        {"\n\nlive a=", "file:3: `` is not a size"},
        {"peak 1,5 GB", "the comma in `1,5 GB` is ambiguous"},
        {"entry 5ms", "entry takes NAME=COST"},
        {"frame-allocs a=5", "frame-allocs takes N"},
        {"# peak 1g\n", "there is no budget in it"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct budgets budgets = {0};
        struct failure failure;
        cr_assert_not(budgets_add_file(&budgets, write_file("file", cases[i][0]), &failure));
        assert_contains(failure.text, cases[i][1]);
        free(budgets.rows);
    }
}
