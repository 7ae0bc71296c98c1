/* Which figures a budget rests on. The table of limits then says which limits cast doubt on it. */
#include <string.h>

#include "report/answers/check/check.h"

/* What a tag rests on, if one of the rules gives it. */
static unsigned rests_by_rules(const struct rules *rules, const char *tag, bool retagged) {
    unsigned figures = 0;
    for (const struct rule *rule = rules->rows; rule < rules->rows + rules->count; rule++) {
        if (strcmp(rule->tag, tag) != 0) continue;
        if (rule->kind == RULE_TAG_LIBRARY) figures |= OF_STACKS;
        if (rule->kind == RULE_TAG_FUNCTION) figures |= OF_STACKS | (retagged ? OF_NAMES : 0);
    }
    return figures;
}

static unsigned tag_rests_on(const struct profile *profile, const char *tag) {
    if (profile->rules) return OF_TAGS | rests_by_rules(profile->rules, tag, true);
    struct rules *own = xcalloc(1, sizeof *own);
    array_each (line, &profile->trace.rules)
        rules_parse(own, *line, strlen(*line), &(struct rules_error){0});
    unsigned figures = OF_TAGS | rests_by_rules(own, tag, false);
    free(own);
    return figures;
}

static unsigned rests_on(const struct summary *summary, const struct budget *budget,
                         const struct figure *figure) {
    const struct timing *timing = &summary->timing;
    if (figure->entry && !entry_is_chosen(figure->entry)) return OF_HOSTCALLS;
    if (figure->entry) return OF_SCOPES | (timing->cost == COST_CPU ? OF_CPU : 0);
    if (figure->records && budget->gauge == GAUGE_P99)
        return figure->records == &timing->frames ? OF_FRAMES : OF_REQUESTS;
    unsigned figures = budget_kinds[budget->gauge].rests_on;
    bool of_tag = budget->name && budget->gauge <= GAUGE_ALLOCS;
    return of_tag ? figures | tag_rests_on(summary->moment.profile, budget->name) : figures;
}

const char *doubt_about(const struct evidence *evidence, const struct budget *budget,
                        const struct figure *figure) {
    unsigned figures = rests_on(&evidence->summary, budget, figure);
    array_each (limit, &evidence->summary.limits) {
        /* Each entry counts its own abandoned calls. */
        if (limit->id == LIMIT_SCOPES_ABANDONED && figure->entry && !figure->entry->abandoned)
            continue;
        if (limit_doubts(limit, figures)) return limit->text;
    }
    return NULL;
}
