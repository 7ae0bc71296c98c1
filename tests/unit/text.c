#include "tagger/base/date.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <time.h>

static void assert_written_as_printf_does(int64_t number) {
    char ours[32];
    char expected[32];
    struct text text = TEXT_IN(ours);
    text_number(&text, number);
    snprintf(expected, sizeof expected, "%lld", (long long)number);
    if (strcmp(ours, expected) != 0) cr_assert_fail("%s is written %s", expected, ours);
}

Test(text, numbers_are_written_as_printf_writes_them) {
    for (int64_t number = -100; number < 20000; number++) assert_written_as_printf_does(number);
    for (int64_t half = 0; half < 10000; half++) assert_written_as_printf_does(half * 10001);
    uint64_t seed = 7;
    for (int64_t power = 10; power <= INT64_MAX / 10; power *= 10) {
        assert_written_as_printf_does(power - 1);
        assert_written_as_printf_does(power);
        assert_written_as_printf_does((int64_t)random_below(&seed, (uint64_t)power));
    }
    assert_written_as_printf_does(INT64_MAX);
    assert_written_as_printf_does(INT64_MIN);
}

Test(text, dates_are_written_as_strftime_writes_them) {
    for (time_t seconds = 0; seconds < 4200000000; seconds += 86400 * 3 + 3607) {
        char ours[32], expected[32];
        struct text text = TEXT_IN(ours);
        text_date(&text, seconds * 1000000 + 42999, seconds % 2);
        strftime(expected, sizeof expected, seconds % 2 ? "%FT%T.042Z" : "%FT%TZ",
                 gmtime(&seconds));
        if (strcmp(ours, expected) != 0) cr_assert_fail("%s is written %s", expected, ours);
    }
}
