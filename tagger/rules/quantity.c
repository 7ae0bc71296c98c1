#include "tagger/rules/quantity.h"

#include <string.h>

enum { DIGITS_MAX = 19, SUFFIX_MAX = 16 };

static const struct {
    enum unit unit;
    const char *spellings; /* between bars */
    uint64_t scale;
} suffixes[] = {
    {UNIT_BYTES, "||b|byte|bytes|", 1},
    {UNIT_BYTES, "|k|kb|ki|kib|", 1UL << 10},
    {UNIT_BYTES, "|m|mb|mi|mib|", 1UL << 20},
    {UNIT_BYTES, "|g|gb|gi|gib|", 1UL << 30},
    {UNIT_BYTES, "|t|tb|ti|tib|", 1UL << 40},
    {UNIT_COUNT, "||", 1},
    {UNIT_COUNT, "|k|", 1000},
    {UNIT_COUNT, "|m|", 1000000},
    {UNIT_NS, "|ns|", 1},
    {UNIT_NS, "|us|\u00b5s|\u03bcs|", 1000},
    {UNIT_NS, "|ms|msec|", 1000000},
    {UNIT_NS, "|s|sec|second|seconds|", 1000000000},
    {UNIT_NS, "|m|min|minute|minutes|", 60000000000},
    {UNIT_NS, "|h|hour|hours|", 3600000000000},
    {UNIT_NS, "|d|day|days|", 86400000000000},
    {UNIT_INSTRUCTIONS, "|instructions|", 1},
    {UNIT_INSTRUCTIONS, "|kinstructions|", 1000},
    {UNIT_INSTRUCTIONS, "|minstructions|", 1000000},
    {UNIT_INSTRUCTIONS, "|ginstructions|", 1000000000},
};

struct number {
    uint64_t value, divisor;
    unsigned digits;
    bool commas, stray_comma;
};

static const char *read_number(struct number *number, const char *at) {
    *number = (struct number){.divisor = 1};
    for (bool fraction = false;; at++) {
        if (*at >= '0' && *at <= '9') {
            number->value = 10 * number->value + (uint64_t)(*at - '0');
            if (fraction) number->divisor *= 10;
            number->digits++;
        } else if (*at == '.' && !fraction) {
            fraction = true;
        } else if (*at == ',' && number->digits) {
            number->commas = true;
            number->stray_comma |= fraction || !number->value || strspn(at + 1, "0123456789") != 3;
        } else if (*at != '_' || !number->digits) {
            return at;
        }
    }
}

/* 0 for a suffix that is not known. */
static uint64_t read_suffix(struct quantity *quantity, const char *at, enum unit expected) {
    char suffix[SUFFIX_MAX + 3] = "|";
    size_t length = 1;
    for (; *at; at++) {
        if (*at == '|' || length > SUFFIX_MAX) return 0;
        if (*at != ' ') suffix[length++] = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    }
    suffix[length] = '|';
    quantity->percent = strcmp(suffix, "|%|") == 0;
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        enum unit unit = suffixes[i].unit;
        if (unit != expected && !(unit == UNIT_INSTRUCTIONS && expected == UNIT_NS)) continue;
        if (!strstr(suffixes[i].spellings, suffix)) continue;
        quantity->unit = unit;
        return suffixes[i].scale;
    }
    return quantity->percent;
}

enum quantity_fault quantity_parse(struct quantity *quantity, const char *text,
                                   enum unit expected) {
    *quantity = (struct quantity){.unit = expected};
    struct number number;
    const char *rest = read_number(&number, text + strspn(text, " "));
    uint64_t scale = read_suffix(quantity, rest, expected);
    if (!number.digits || !scale) return QUANTITY_WRONG;
    if (number.digits > DIGITS_MAX) return QUANTITY_TOO_LARGE;
    /* "1,500 MB" is a thousand times more in one country than in the next. */
    if (number.stray_comma || (number.commas && (scale != 1 || quantity->percent)))
        return QUANTITY_AMBIGUOUS;
    quantity->numerator = (unsigned __int128)number.value * scale;
    quantity->divisor = number.divisor;
    return quantity->numerator / quantity->divisor >> 62 ? QUANTITY_TOO_LARGE : QUANTITY_GOOD;
}

int64_t quantity_whole(const char *text, enum unit unit) {
    struct quantity quantity;
    if (quantity_parse(&quantity, text, unit) != QUANTITY_GOOD || quantity.percent ||
        quantity.unit != unit)
        return -1;
    return (int64_t)(quantity.numerator / quantity.divisor);
}
