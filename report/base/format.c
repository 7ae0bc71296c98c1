#include "report/base/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "report/base/names.h"

static const char *sign_of(int64_t value, bool sign) {
    if (value < 0) return "-";
    return sign && value > 0 ? "+" : "";
}

const char *format_bytes(int64_t bytes, bool sign) {
    static const char units[] = "KMGTPE";
    uint64_t size = magnitude(bytes);
    if (size < 1024) return name_printf("%s%" PRIu64 " B", sign_of(bytes, sign), size);
    for (unsigned unit = 0;; unit++) {
        unsigned shift = 10 * (unit + 1);
        uint64_t one = UINT64_C(1) << shift;
        uint64_t tenths = 10 * (size >> shift) + ((10 * (size % one) + one / 2) >> shift);
        if (tenths < 10240)
            return name_printf("%s%" PRIu64 ".%" PRIu64 " %cB", sign_of(bytes, sign), tenths / 10,
                               tenths % 10, units[unit]);
    }
}

const char *format_count(int64_t count, bool sign) {
    char digits[32];
    char *start = digits + sizeof digits - 1;
    *start = '\0';
    uint64_t rest = magnitude(count);
    for (int place = 0; rest || !place; place++, rest /= 10) {
        if (place && place % 3 == 0) *--start = ',';
        *--start = (char)('0' + rest % 10);
    }
    return name_printf("%s%s", sign_of(count, sign), start);
}

const char *format_counted(int64_t count, const char *noun) {
    return name_printf("%s %s%s", format_count(count, false), noun, count == 1 ? "" : "s");
}

static const char *in_tenths(int64_t amount, int64_t unit, const char *symbol) {
    int64_t tenths = rounded_quotient(amount, unit / 10);
    return name_printf("%lld.%lld %s", (long long)(tenths / 10), (long long)(tenths % 10), symbol);
}

const char *format_processes(size_t count) {
    return name_printf("%s process%s", format_count((int64_t)count, false), count == 1 ? "" : "es");
}

const char *format_milliseconds(int64_t us) {
    return in_tenths(us, 1000, "ms");
}

const char *format_duration(int64_t ns) {
    if (ns < 1000) return name_printf("%lld ns", (long long)ns);
    if (ns < 999950) return in_tenths(ns, 1000, "us");
    return ns < 9999950000 ? in_tenths(ns, 1000000, "ms") : in_tenths(ns, 1000000000, "s");
}

bool parse_number(const char *text, int64_t *number) {
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

int parse_pid(const char *text) {
    int64_t pid;
    return parse_number(text, &pid) && pid <= INT32_MAX ? (int)pid : 0;
}

const char *format_age(int64_t time_us) {
    double seconds = (double)time_us / 1e6;
    if (seconds < 120) return name_printf("%.1f s", seconds);
    return seconds < 7200 ? name_printf("%.1f min", seconds / 60)
                          : name_printf("%.1f h", seconds / 3600);
}
