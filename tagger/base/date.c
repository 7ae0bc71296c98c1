#include "tagger/base/date.h"

enum { DAY_SECONDS = 24 * 60 * 60 };

static bool is_leap(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_of_month(int64_t year, int month) {
    static const unsigned char days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 && is_leap(year));
}

/* `scale` is the value of the first digit. */
static void add_field(struct text *text, const char *before, int64_t number, int64_t scale) {
    text_add(text, before);
    for (; scale; scale /= 10) text_number(text, number / scale % 10);
}

void text_date(struct text *text, int64_t unix_us, bool with_milliseconds) {
    int64_t seconds = unix_us / 1000000, day = seconds / DAY_SECONDS, year = 1970;
    int month = 0;
    for (; day >= 365 + is_leap(year); year++) day -= 365 + is_leap(year);
    for (; day >= days_of_month(year, month); month++) day -= days_of_month(year, month);
    text_number(text, year);
    add_field(text, "-", month + 1, 10);
    add_field(text, "-", day + 1, 10);
    add_field(text, "T", seconds / 3600 % 24, 10);
    add_field(text, ":", seconds / 60 % 60, 10);
    add_field(text, ":", seconds % 60, 10);
    if (with_milliseconds) add_field(text, ".", unix_us / 1000 % 1000, 100);
    text_add(text, "Z");
}
