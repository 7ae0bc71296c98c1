#include "tagger/rules/sizes.h"

#include <string.h>
#include <strings.h>

enum { DIGITS_MAX = 18 };

/* The unit's power of two, or -1. */
static int unit_shift(const char *unit) {
    static const char prefixes[] = "kmgt";
    if (!*unit || strcasecmp(unit, "b") == 0) return 0;
    const char *prefix = strchr(prefixes, *unit | ('a' - 'A'));
    unit += unit[1] == 'i' || unit[1] == 'I' ? 2 : 1;
    return prefix && (!*unit || strcasecmp(unit, "b") == 0) ? 10 * (int)(prefix - prefixes + 1)
                                                            : -1;
}

bool size_parse(const char *text, int64_t *bytes) {
    unsigned __int128 number = 0;
    uint64_t divisor = 0; /* 0 until the point */
    unsigned digits = 0;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !divisor); text++) {
        if (*text == '.') {
            divisor = 1;
            continue;
        }
        if (++digits > DIGITS_MAX) return false;
        number = number * 10 + (unsigned)(*text - '0');
        divisor *= 10;
    }
    int shift = unit_shift(text + strspn(text, " \t"));
    if (!digits || shift < 0) return false;
    number = (number << shift) / (divisor ? divisor : 1);
    if (number > INT64_MAX) return false;
    *bytes = (int64_t)number;
    return true;
}
