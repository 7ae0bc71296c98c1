/* The lines of limits under an answer. */
#include <string.h>

#include "report/text/tables.h"

enum { FOLDED_MIN = 3, RULES_NAMED = 12 };

/* A limit's text has its rule between backticks or at its end. A `tag` rule goes by its function.
 */
static const char *rule_named_in(const char *text) {
    static const char lead[] = "matched nothing: ", function[] = " function ";
    const char *rule = strstr(text, lead), *quoted = strchr(text, '`');
    if (rule)
        rule += strlen(lead);
    else
        rule = quoted ? name_printf("%.*s", (int)strcspn(quoted + 1, "`"), quoted + 1) : text;
    const char *glob = strstr(rule, function);
    return name_of(glob ? glob + strlen(function) : rule);
}

/* A file of rules for a whole server has many that one workload never meets. */
static struct limits with_unmatched_folded(const struct limits *limits) {
    size_t count = 0;
    array_each (limit, limits) count += limit->id == LIMIT_RULE_UNMATCHED;
    struct limits folded = {0};
    struct map seen = {0};
    const char *rules = "";
    array_each (limit, limits) {
        if (limit->id != LIMIT_RULE_UNMATCHED || count < FOLDED_MIN) {
            *array_add(&folded) = *limit;
            continue;
        }
        const char *rule = rule_named_in(limit->text);
        if (!(*map_slot(&seen, (uintptr_t)rule))++ && seen.count <= RULES_NAMED)
            rules = name_printf("%s%s%s", rules, *rules ? ", " : "", rule);
    }
    if (seen.count)
        limits_add(&folded, LIMIT_RULE_UNMATCHED, "rules matched nothing: %s%s", rules,
                   seen.count > RULES_NAMED
                       ? name_printf(" and %zu more, which --json lists", seen.count - RULES_NAMED)
                       : "");
    map_free(&seen);
    return folded;
}

static void print_rows(const struct output *output, const struct limits *limits, size_t top) {
    size_t doubts = 0, printed = 0;
    array_each (limit, limits) doubts += limit_doubts(limit, OF_EVERYTHING);
    size_t room_for_others = top > doubts ? top - doubts : 0;
    array_each (limit, limits) {
        if (printed == top) break;
        if (!limit_doubts(limit, OF_EVERYTHING)) {
            if (!room_for_others) continue;
            room_for_others--;
        }
        printed++;
        print_styled(output, STYLE_WARNING, "limit:");
        fprintf(output->stream, " %s ", printable_within(limit->text, 1000));
        print_styled(output, STYLE_DIM, "[%s]", printable_within(limit->code, 64));
        fputc('\n', output->stream);
    }
    if (limits->count > top)
        fprintf(output->stream, "and %s, which --json lists\n",
                format_counted((int64_t)(limits->count - top), "more limit"));
}

void print_limits(const struct output *output, const struct limits *limits, size_t top) {
    struct limits folded = with_unmatched_folded(limits);
    print_rows(output, &folded, top);
    free(folded.rows);
}
