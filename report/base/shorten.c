#include "report/base/shorten.h"

#include <string.h>

#include "report/base/array.h"
#include "report/base/files.h"
#include "report/base/printable.h"

enum { DEPTH_KEPT_MOST = 2, GAP = 3 };

/* The length of a token whose brackets open or close nothing, or 0. */
static size_t unpaired(const char *at) {
    static const char *const tokens[] = {"operator<=>", "operator<<", "operator>>",
                                         "operator<",   "operator>",  "operator()",
                                         "->",          "()",         "(anonymous namespace)"};
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        if (starts_with(at, tokens[i])) return strlen(tokens[i]);
    return 0;
}

/* With a gap for whatever is inside more than `kept` pairs of brackets. Brackets that don't pair up
 * are not template arguments or parameters, and the text then stays as it is. */
static const char *fold_brackets(const char *text, long kept) {
    char *folded = xmalloc((GAP + 1) * strlen(text) + 1), *out = folded;
    long depth = 0;
    for (const char *at = text; *at && depth >= 0;) {
        size_t whole = unpaired(at);
        if (!whole && strchr(">)", *at)) depth--;
        if (depth <= kept) out = mempcpy(out, at, whole ?: 1);
        if (!whole && strchr("<(", *at) && depth++ == kept) out = stpcpy(out, "...");
        at += whole ?: 1;
    }
    *out = '\0';
    const char *result = depth ? text : name_of(folded);
    free(folded);
    return result;
}

static bool fits(const char *text, size_t columns) {
    return printable_within(text, columns) == printable(text);
}

const char *printable_shortened(const char *text, size_t columns) {
    const char *whole = text;
    /* Rust puts a method's type in brackets, as in <Type as Trait>::method, so those stay. */
    for (long kept = DEPTH_KEPT_MOST; kept >= (*whole == '<') && !fits(text, columns); kept--)
        text = fold_brackets(whole, kept);
    if (fits(text, columns)) return printable(text);

    size_t head_columns = columns / 3 + GAP, length = strlen(text);
    if (head_columns >= columns) return printable_within(text, columns);
    size_t room = columns - head_columns;
    const char *tail = text + (length > room ? length - room : 0);
    while ((*tail & 0xc0) == 0x80 || !fits(tail, room)) tail++;
    return name_printf("%s%s", printable_within(text, head_columns), printable(tail));
}
