#include "report/query/suppress.h"

#include <string.h>

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

struct suppressor {
    struct profile *profile;
    struct rules own;
    uint8_t *by_call; /* NULL if there is no such rule */
};

struct suppressor *suppressor_open(struct profile *profile) {
    struct suppressor *suppressor = xcalloc(1, sizeof *suppressor);
    suppressor->profile = profile;
    array_each (rule, &profile->trace.rules)
        if (starts_with(*rule, "suppress"))
            rules_parse(&suppressor->own, *rule, strlen(*rule), &(struct rules_error){0});
    profile_need_stacks(profile);
    if (suppressor->own.count || (profile->rules && rules_have(profile->rules, RULE_SUPPRESS)))
        suppressor->by_call = xcalloc(profile->stacks.calls.count + 1, 1);
    return suppressor;
}

void suppressor_close(struct suppressor *suppressor) {
    free(suppressor->by_call);
    free(suppressor);
}

static bool matches(const struct suppressor *suppressor, const struct spellings *spellings) {
    const struct rules *given = suppressor->profile->rules;
    return rules_find(&suppressor->own, RULE_SUPPRESS, spellings, 0) >= 0 ||
           (given && rules_find(given, RULE_SUPPRESS, spellings, 0) >= 0);
}

static enum answer judge_call(const struct suppressor *suppressor, uint32_t call) {
    for (const struct place *place = symbols_places(suppressor->profile->symbols, call);; place++) {
        struct spellings of_symbol, as_printed;
        (place->interpreted ? spellings_of_script_function
                            : spellings_of_symbol)(&of_symbol, place->symbol ?: place->function);
        spellings_of_name(&as_printed, place->function);
        if (matches(suppressor, &of_symbol) || matches(suppressor, &as_printed)) return ANSWER_YES;
        if (!place->inlined) return ANSWER_NO;
    }
}

bool is_suppressed(struct suppressor *suppressor, uint32_t node) {
    const struct stacks *stacks = &suppressor->profile->stacks;
    if (!suppressor->by_call || node >= stacks->nodes.count) return false;
    for (; node; node = stacks->nodes.rows[node].true_parent) {
        uint32_t call = stacks->nodes.rows[node].call;
        if (!suppressor->by_call[call])
            suppressor->by_call[call] = (uint8_t)judge_call(suppressor, call);
        if (suppressor->by_call[call] == ANSWER_YES) return true;
    }
    return false;
}
