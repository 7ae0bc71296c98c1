/* Times as people read them. */
#include "report/base/format.h"
#include "tests/report/sample.h"

Test(durations, milliseconds_round_in_integers) {
    cr_assert_str_eq(format_milliseconds(1249), "1.2 ms");
    cr_assert_str_eq(format_milliseconds(1250), "1.3 ms");
    cr_assert_str_eq(format_milliseconds(9950), "10.0 ms");
    cr_assert_str_eq(format_milliseconds(INT64_MAX), "9223372036854775.8 ms");
}

Test(durations, the_unit_changes_before_rounding_reaches_it) {
    cr_assert_str_eq(format_duration(999), "999 ns");
    cr_assert_str_eq(format_duration(999949), "999.9 us");
    cr_assert_str_eq(format_duration(999950), "1.0 ms");
    cr_assert_str_eq(format_duration(9999950000), "10.0 s");
}
