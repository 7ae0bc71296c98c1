#include "report/base/shorten.h"
#include "report/query/helpers.h"
#include "report/symbols/symbol_table.h"
#include "report/text/tables.h"
#include "tests/report/sample.h"
#include "tests/support/process.h"

TestSuite(wording, .timeout = 60);

Test(wording, sizes_round_to_a_tenth_of_a_binary_unit) {
    cr_assert_str_eq(format_bytes(0, true), "0 B");
    cr_assert_str_eq(format_bytes(1023, false), "1023 B");
    cr_assert_str_eq(format_bytes(1024 + 256, true), "+1.3 KB");
    cr_assert_str_eq(format_bytes((1 << 20) - 1, false), "1.0 MB");
    cr_assert_str_eq(format_bytes(-(INT64_C(8) << 30), false), "-8.0 GB");
    cr_assert_str_eq(format_bytes(INT64_MIN, false), "-8.0 EB");
    cr_assert_str_eq(format_count(1234567, true), "+1,234,567");
    cr_assert_str_eq(format_count(INT64_MIN, false), "-9,223,372,036,854,775,808");
}

Test(wording, control_characters_are_spelled_out_and_letters_are_not) {
    cr_assert_str_eq(printable("a\033[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
    cr_assert_str_eq(printable("\xc2\x9b \xff"), "\\xc2\\x9b \\xff");
    cr_assert_str_eq(printable("größe 画像"), "größe 画像");
    cr_assert_str_eq(printable_within("画像画像", 8), "画像画像");
    cr_assert_str_eq(printable_within("画像画像", 7), "画像...");
}

Test(wording, symbols_are_demangled_and_lose_the_compilers_suffixes) {
    cr_assert_str_eq(symbol_readable("grow.part.0"), "grow");
    cr_assert_str_eq(symbol_readable("_ZN4shop4Cart3addEi.cold"), "shop::Cart::add(int)");
    cr_assert_str_eq(symbol_readable("_ZN4shop4cart3add17h0123456789abcdefE"), "shop::cart::add");
    cr_assert_str_eq(symbol_readable("_RNvNtCs1234_4shop4cart3add"), "shop::cart::add");
    cr_assert_str_eq(symbol_readable("main.serve"), "main.serve");
    for (const char *const *copy = LIST("grow.part.0.isra.2.cold", "grow.cold.1", "grow.12",
                                        "grow.__uniq.81.llvm.5", "grow.specialized.1", "grow@@V2");
         *copy; copy++)
        cr_assert_str_eq(symbol_readable(*copy), "grow");
    for (const char *const *own = LIST("main.coldStart", "main.init.0", "main.part.Read",
                                       "grow._omp_fn.1", "list__add", "_DYNAMIC", "_Reset");
         *own; own++)
        cr_assert_str_eq(symbol_readable(*own), *own);
}

Test(wording, a_symbol_that_nests_without_end_is_left_as_it_is) {
    char *symbol = keep_for_test(xcalloc(200000, 1));
    memset(mempcpy(symbol, "_Z1f", 4), 'P', 199990);
    cr_assert_str_eq(symbol_readable(symbol), symbol);
}

static bool is_standard(const char *symbol, const char *function) {
    return place_is_standard(&(struct place){function, symbol, .module = "shop"});
}

Test(wording, a_name_is_standard_by_its_own_language) {
    cr_assert(is_standard("_RNv", "<u8 as alloc::vec::spec_from_elem::SpecFromElem>::from_elem"));
    cr_assert(is_standard("_RNv", "<&mut alloc::string::String as core::fmt::Write>::write_str"));
    cr_assert(is_standard("_RNv", "<hashbrown::raw::RawTable<shop::Item>>::reserve_rehash"));
    cr_assert(is_standard("_RNv", "<I as core::iter::Iterator>::collect"));
    cr_assert(is_standard("_RNv", "<[u8]>::to_vec"));
    cr_assert(!is_standard("_RNv", "<shop::Cart as core::clone::Clone>::clone"));
    cr_assert(is_standard("_RNv", "<[shop::Item]>::sort_by::<<shop::A as shop::B>::c>"));
    cr_assert(!is_standard("_RNv", "<alloc::vec::Vec<u8> as shop::Pack>::pack"));
    cr_assert(!is_standard("_RNv", "<shop::Cart>::add"));
    cr_assert(!is_standard("_ZN4core5World4loadEv", "core::World::load()"));
}

/* Its first two rows, and the rest. Frees the table. */
static const char *printed_table(struct table *table, struct output output, bool unfolds_peak) {
    table_sort(table, COUNTER_LIVE_BYTES);
    char *printed;
    size_t length;
    output.stream = open_memstream(&printed, &length);
    print_table(&output, table,
                &(struct layout){.title = "tag", .top = 2, .unfolds_peak = unfolds_peak});
    fclose(output.stream);
    table_free(table);
    return keep_for_test(printed);
}

static const char *five_rows_cut_to_two(struct output output) {
    struct table table = {0};
    for (int i = 1; i <= 5; i++)
        *array_add(&table) = (struct row){.name = name_printf("tag%d", i), .counts.live_bytes = i};
    return printed_table(&table, output, false);
}

Test(wording, a_cut_table_ends_with_the_sum_of_the_rest) {
    cr_assert_str_eq(five_rows_cut_to_two((struct output){0}),
                     "\n      live     at peak  allocations  tag\n"
                     "       5 B         0 B            0  tag5\n"
                     "       4 B         0 B            0  tag4\n"
                     "       6 B         0 B            0  other  3 more\n");
}

Test(wording, a_terminal_gets_bars_and_may_get_colour) {
    const char *plain = five_rows_cut_to_two((struct output){.terminal = true});
    assert_contains(plain, "██▋      tag5"); /* 5 of 15 is 21 of 64 eighths */
    cr_assert_not(contains(plain, "\033"));
    assert_contains(five_rows_cut_to_two((struct output){.terminal = true, .colour = true}),
                    "\033[");
}

Test(wording, the_owner_of_the_peak_is_never_folded_into_the_rest) {
    struct table table = {0};
    for (int i = 1; i <= 5; i++)
        *array_add(&table) =
            (struct row){.name = name_printf("tag%d", i),
                         .counts = {.live_bytes = i, .at_peak_bytes = i == 2 ? 900 : i}};
    assert_contains(printed_table(&table, (struct output){0}, true),
                    "       2 B       900 B            0  tag2\n"
                    "       4 B         4 B            0  other  2 more\n");
}

Test(wording, a_long_name_loses_its_brackets_and_then_its_middle) {
    const char *name = "shop::Cart<std::map<int, std::vector<char> > >::add(std::pair<int, int>)";
    cr_assert_str_eq(printable_shortened(name, 100), name);
    cr_assert_str_eq(printable_shortened(name, 50),
                     "shop::Cart<std::map<...> >::add(std::pair<...>)");
    cr_assert_str_eq(printable_shortened(name, 30), "shop::Cart<...>::add(...)");
    cr_assert_str_eq(printable_shortened("a::operator<<(std::ostream&, int)", 20),
                     "a::operator<<(...)");
    cr_assert_str_eq(printable_shortened("first::second::third::last", 18), "first:...ird::last");
    cr_assert_str_eq(printable_shortened("画像画像画像画像画像\033", 15), "画像...像\\x1b");
}
