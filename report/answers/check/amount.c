#include "report/answers/check/amount.h"

#include <math.h>
#include <string.h>

#include "report/base/format.h"
#include "report/base/names.h"

static const char *const examples[] = {[UNIT_BYTES] = "a size, such as 64MB or 1.5g",
                                       [UNIT_COUNT] = "a count, such as 250 or 10k",
                                       [UNIT_NS] = "a time with its unit, such as 16.7ms or 250us"};

const char *amount_parse(struct amount *amount, const char *text, enum unit expected) {
    const char *at = text + strspn(text, " ");
    bool negative = *at == '-';
    bool is_signed = negative || *at == '+';
    struct quantity quantity;
    enum quantity_fault fault = quantity_parse(&quantity, at + is_signed, expected);
    if (fault == QUANTITY_WRONG) return name_printf("`%s` is not %s", text, examples[expected]);
    if (fault == QUANTITY_AMBIGUOUS)
        return name_printf("the comma in `%s` is ambiguous; write 1.5 or 1500", text);
    if (fault == QUANTITY_TOO_LARGE) return name_printf("`%s` is too large", text);
    *amount = (struct amount){.value = (negative ? -1 : 1) * (long double)quantity.numerator /
                                       quantity.divisor,
                              .unit = quantity.unit,
                              .relative = is_signed || quantity.percent,
                              .percent = quantity.percent};
    return NULL;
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
