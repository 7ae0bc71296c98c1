/* Whatever rules are accepted must mean the same once written out again, as they are in a trace. */
#include <stdlib.h>
#include <string.h>

#include "tagger/rules/rules.h"
#include "tests/fuzz/exercise.h"

static void check_round_trip(const struct rule *rule) {
    static struct rules again;
    char line[3 * RULE_WORD_MAX];
    again.count = 0;
    rule_describe(rule, line, sizeof line);
    if (!rules_parse(&again, line, strlen(line), &(struct rules_error){0}) || again.count != 1 ||
        again.rows[0].kind != rule->kind || strcmp(again.rows[0].tag, rule->tag) != 0 ||
        strcmp(again.rows[0].glob, rule->glob) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct rules rules;
    rules.count = 0;
    struct rules_error error = {0};
    if (!rules_parse(&rules, (const char *)data, size, &error) && !*error.text) abort();

    struct spellings spellings;
    spellings_of_symbol(&spellings, "_ZN4shop4Cart3addEi.part.0");
    for (unsigned i = 0; i < rules.count; i++) {
        check_round_trip(&rules.rows[i]);
        rules_find(&rules, rules.rows[i].kind, &spellings, (int)i);
    }
    return 0;
}
