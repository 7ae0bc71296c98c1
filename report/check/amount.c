#include "report/check/amount.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "report/base/array.h"
#include "report/base/names.h"
#include "report/time/text.h"

static const struct {
    enum unit unit;
    const char *spellings; /* between bars */
    long double scale;
} suffixes[] = {
    {UNIT_BYTES, "||b|byte|bytes|", 1},
    {UNIT_BYTES, "|k|kb|ki|kib|", 0x1p10L},
    {UNIT_BYTES, "|m|mb|mi|mib|", 0x1p20L},
    {UNIT_BYTES, "|g|gb|gi|gib|", 0x1p30L},
    {UNIT_BYTES, "|t|tb|ti|tib|", 0x1p40L},
    {UNIT_COUNT, "||", 1},
    {UNIT_COUNT, "|k|", 1e3L},
    {UNIT_COUNT, "|m|", 1e6L},
    {UNIT_NS, "|ns|", 1},
    {UNIT_NS, "|us|\u00b5s|\u03bcs|", 1e3L},
    {UNIT_NS, "|ms|msec|", 1e6L},
    {UNIT_NS, "|s|sec|second|seconds|", 1e9L},
    {UNIT_NS, "|min|", 60e9L},
    {UNIT_INSTRUCTIONS, "|instructions|", 1},
    {UNIT_INSTRUCTIONS, "|kinstructions|", 1e3L},
    {UNIT_INSTRUCTIONS, "|minstructions|", 1e6L},
    {UNIT_INSTRUCTIONS, "|ginstructions|", 1e9L},
};

static const char *const examples[] = {[UNIT_BYTES] = "a size, such as 64MB or 1.5g",
                                       [UNIT_COUNT] = "a count, such as 250 or 10k",
                                       [UNIT_NS] = "a time with its unit, such as 16.7ms or 250us"};

struct number {
    long double digits, divisor; /* kept apart, so that 16.7ms is exactly 16,700,000 ns */
    bool found, commas, stray_comma;
};

static const char *read_number(struct number *number, const char *at) {
    *number = (struct number){.divisor = 1};
    for (bool fraction = false;; at++) {
        if (isdigit((unsigned char)*at)) {
            number->digits = 10 * number->digits + (*at - '0');
            if (fraction) number->divisor *= 10;
            number->found = true;
        } else if (*at == '.' && !fraction) {
            fraction = true;
        } else if (*at == ',' && number->found) {
            number->commas = true;
            number->stray_comma |= fraction || !number->digits || strspn(at + 1, "0123456789") != 3;
        } else if (*at != '_' || !number->found) {
            return at;
        }
    }
}

static const char *suffix_of(const char *text) {
    char *suffix = xcalloc(strlen(text) + 1, 1);
    for (char *out = suffix; *text; text++)
        if (*text != ' ') *out++ = (char)tolower((unsigned char)*text);
    const char *name = name_printf("|%s|", suffix);
    free(suffix);
    return name;
}

const char *amount_parse(struct amount *amount, const char *text, enum unit expected) {
    const char *wrong = name_printf("`%s` is not %s", text, examples[expected]);
    const char *at = text + strspn(text, " ");
    bool negative = *at == '-';
    *amount = (struct amount){.unit = expected, .relative = negative || *at == '+'};
    at += amount->relative;
    struct number number;
    const char *rest = read_number(&number, at + strspn(at, " "));
    const char *suffix = suffix_of(rest);
    amount->percent = strcmp(suffix, "|%|") == 0;
    amount->relative |= amount->percent;

    long double scale = amount->percent;
    for (size_t i = 0; i < COUNT_OF(suffixes) && !scale; i++) {
        enum unit unit = suffixes[i].unit;
        if (unit != expected && !(unit == UNIT_INSTRUCTIONS && expected == UNIT_NS)) continue;
        if (!strstr(suffixes[i].spellings, suffix)) continue;
        scale = suffixes[i].scale;
        amount->unit = unit;
    }
    if (!number.found || !scale || strchr(rest, '|')) return wrong;
    /* "1,500 MB" is a thousand times more in one country than in the next. */
    if (number.stray_comma || (number.commas && (scale != 1 || amount->percent)))
        return name_printf("the comma in `%s` is ambiguous; write 1.5 or 1500", text);
    amount->value = (negative ? -1 : 1) * number.digits * scale / number.divisor;
    return fabsl(amount->value) < 0x1p62L ? NULL : name_printf("`%s` is too large", text);
}

const char *amount_text(long double value, enum unit unit, bool exact) {
    int64_t whole = (int64_t)fmaxl(-0x1p62L, fminl(floorl(value), 0x1p62L));
    const char *digits = format_count(whole, false);
    if (unit == UNIT_BYTES) return exact ? name_printf("%s B", digits) : format_bytes(whole, false);
    if (value != (long double)whole && (exact || fabsl(value) < 100))
        digits = name_printf("%.*Lf", exact ? 6 : 2, value);
    if (unit == UNIT_NS) return exact ? name_printf("%s ns", digits) : format_duration(whole);
    return unit == UNIT_COUNT ? digits : name_printf("%s instructions", digits);
}
