/* Which figures a budget rests on. The table of limits then says which limits cast doubt on it. */
#include <string.h>

#include "report/answers/check/figure.h"
#include "report/model/hooks.h"

/* A budget as it bears on one process. */
struct claim {
    const struct budget *budget;
    const struct figure *figure;
    const struct witness *witness;
    unsigned measures;   /* the figures that it is on */
    unsigned hook_kinds; /* 1 << RULE_ for each kind of rule that could feed them */
};

static unsigned measured_by(const struct budget *budget, const struct figure *figure) {
    if (figure->entry) return entry_is_chosen(figure->entry) ? OF_SCOPES : OF_HOSTCALLS;
    if (figure->named)
        return (budget_kinds[budget->gauge].measures & ~(unsigned)OF_FRAMES) | OF_BY_NAME;
    if (figure->records && budget->gauge == GAUGE_P99)
        return strcmp(figure->records->kind, "frame") == 0 ? OF_FRAMES : OF_REQUESTS;
    return budget_kinds[budget->gauge].measures;
}

static unsigned hook_kinds_of(const struct budget *budget, unsigned measures) {
    const unsigned scopes = 1U << RULE_ENDPOINT | 1U << RULE_TIMER | 1U << RULE_SPAN;
    if (gauge_is_of_each(budget->gauge)) return budget->name ? scopes : 0;
    if (measures & OF_SCOPES) return scopes | 1U << RULE_HOSTCALL | 1U << RULE_PHASE;
    return (measures & OF_FRAMES ? 1U << RULE_FRAME : 0) |
           (measures & OF_REQUESTS ? 1U << RULE_REQUEST : 0) |
           (budget->name && !(measures & OF_HOSTCALLS) ? 1U << RULE_PHASE : 0);
}

/* Of the scope that the budget is on, if it is on one. A scope's name is also a tag. */
static const char *scope_name(const struct claim *claim) {
    return claim->figure->entry ? claim->figure->entry->name : claim->budget->name;
}

/* Whether one of the process's rules would have a function of this name feed the figure. With NULL,
 * whether any function. */
static bool is_fed_by(const struct claim *claim, const char *function) {
    const struct rules *rules = claim->witness->rules;
    struct spellings spellings;
    for (enum rule_kind kind = RULE_HOSTCALL; kind <= RULE_REQUEST; kind++) {
        if (!(claim->hook_kinds >> kind & 1) || !rules_have(rules, kind)) continue;
        bool named = kind != RULE_FRAME && kind != RULE_REQUEST;
        if (named && function && function != scope_name(claim)) continue;
        if (!named && !function) return true;
        spellings_of_symbol(&spellings, function ?: scope_name(claim));
        if (rules_find(rules, kind, &spellings, 0) >= 0) return true;
    }
    return false;
}

static unsigned tag_rests_on(const struct witness *witness, const char *tag) {
    const struct rules *fresh = witness->moment.profile->rules, *rules = fresh ?: witness->rules;
    unsigned figures = OF_TAGS;
    for (const struct rule *rule = rules->rows; rule < rules->rows + rules->count; rule++) {
        if (strcmp(rule->tag, tag) != 0) continue;
        if (rule->kind == RULE_TAG_LIBRARY) figures |= OF_STACKS;
        if (rule->kind == RULE_TAG_FUNCTION) figures |= OF_STACKS | (fresh ? OF_NAMES : 0);
        if (rule->kind == RULE_TAG_THREAD && fresh) figures |= OF_THREADS;
    }
    return figures;
}

/* The process's own entry for the budget's scope or phase, or NULL. */
static const struct entry *own_entry(const struct claim *claim) {
    const struct entry *wanted = claim->figure->entry;
    array_each (entry, &claim->witness->timing.entries)
        if (wanted ? entry_key(entry) == entry_key(wanted) : entry->name == claim->budget->name)
            return entry;
    return NULL;
}

/* A fault in one of these may hide part of the figure, though it adds nothing to it. */
static unsigned also_rests_on(const struct claim *claim) {
    const struct budget *budget = claim->budget;
    const struct witness *witness = claim->witness;
    unsigned figures = witness->in_whole_run ? OF_PROCESSES : 0;
    if (is_fed_by(claim, NULL)) figures |= OF_HOOKED;
    if ((claim->measures & OF_SCOPES) && witness->timing.cost == COST_CPU) figures |= OF_CPU;
    if (!budget->name || claim->figure->entry) return figures;
    if (!gauge_is_of_each(budget->gauge)) return figures | OF_SCOPES;
    const struct entry *scope = own_entry(claim);
    if (claim->figure->absent || (scope && entry_tags_blocks(scope))) figures |= OF_SCOPE_TAGS;
    return figures | tag_rests_on(witness, budget->name) |
           (budget->gauge == GAUGE_PEAK ? OF_HISTORY : 0);
}

static bool refusal_bears(const struct claim *claim) {
    struct hooks hooks = hooks_at(claim->witness->moment.snapshot);
    bool bears = false;
    array_each (hook, &hooks) bears = bears || (hook->refused && is_fed_by(claim, hook->name));
    free(hooks.rows);
    return bears;
}

/* Its text starts with the scope's name. */
static bool open_scope_bears(const struct claim *claim, const char *text) {
    const struct entry *entry = own_entry(claim);
    bool named = scope_name(claim) && starts_with(text, name_printf("%s: ", scope_name(claim)));
    return (named || starts_with(text, "others, too many")) &&
           (!entry || entry->count < CALLS_FOR_EACH_OPEN);
}

/* Its text starts with their number, except in older traces. */
static bool open_requests_bear(const struct claim *claim, const char *text) {
    int64_t open = sane_figure(strtoll(text, NULL, 10)) ?: 1;
    const struct record_summary *own = &claim->witness->timing.requests;
    const struct named_requests *named = claim->figure->named;
    if (!named) return own->whole.count < open * CALLS_FOR_EACH_OPEN;
    array_each (request, &own->oldest_open)
        open -= *request->name && request->name != named->times.name;
    return named->times.count < open * CALLS_FOR_EACH_OPEN;
}

/* A few limits are about particular functions or calls, and leave the others sound. */
static bool bears_on(const struct claim *claim, const struct limit *limit) {
    switch (limit->id) {
    case LIMIT_HOOK_REFUSED:
        return refusal_bears(claim);
    case LIMIT_SCOPES_ABANDONED:
        return own_entry(claim) && own_entry(claim)->abandoned;
    case LIMIT_SCOPES_OPEN:
        return open_scope_bears(claim, limit->text);
    case LIMIT_REQUESTS_OPEN:
        return open_requests_bear(claim, limit->text);
    case LIMIT_DLOPEN_UNTIMED:
        return scope_name(claim) == name_of("dlopen");
    default:
        return true;
    }
}

static void note(struct figure *figure, const struct limit *limit, unsigned measures,
                 unsigned rests_on, const char *whose) {
    struct limit_effects effects = limit_effects(limit->id);
    if (!figure->may_be_more && limit_doubts(limit, measures | rests_on))
        figure->may_be_more = name_printf("%s%s", whose, limit->text);
    if (!figure->may_be_less && ((effects.upper_bound | effects.unknown) & measures))
        figure->may_be_less = name_printf("%s%s", whose, limit->text);
}

/* A process with none of the budget's frames or requests may have lost some, but what it can't tell
 * of its memory is no part of their figure. */
static bool is_bystander(const struct budget *budget, const struct witness *witness) {
    if (gauge_is_of_each(budget->gauge)) return false;
    array_each (request, &witness->timing.requests.oldest_open)
        if (request->name == budget->name) return false;
    return time_figure(&witness->timing, budget).absent;
}

void note_doubts(struct figure *figure, const struct budget *budget, const struct witness *witness,
                 const char *whose) {
    struct claim claim = {budget, figure, witness, .measures = measured_by(budget, figure)};
    claim.hook_kinds = hook_kinds_of(budget, claim.measures);
    unsigned rests_on = also_rests_on(&claim);
    if (is_bystander(budget, witness)) claim.measures &= ~(unsigned)(OF_ALL_HEAP | OF_REQUEST_HEAP);
    array_each (limit, &witness->limits)
        if (bears_on(&claim, limit))
            note(figure, limit, claim.measures, rests_on,
                 limit->id == LIMIT_TRACE_UNREADABLE ? "" : whose);
    /* No limit lists the hostcalls that were left, as every cancelled thread leaves one. */
    const struct entry *entry = figure->entry ? own_entry(&claim) : NULL;
    if (entry && entry->abandoned && !figure->may_be_more)
        figure->may_be_more = name_printf("%s%s of it never returned", whose,
                                          format_counted(entry->abandoned, "call"));
    if (!entry || !entry->untimed) return;
    const char *untimed =
        name_printf("%s%s of it could not be timed", whose, format_counted(entry->untimed, "call"));
    if (!figure->may_be_more) figure->may_be_more = untimed;
    /* Enough quick calls would lower a percentile. */
    if (!figure->may_be_less && budget->gauge == GAUGE_ENTRY_P99) figure->may_be_less = untimed;
}

void note_common_doubts(struct figure *figure, const struct budget *budget,
                        const struct limits *limits) {
    array_each (limit, limits) note(figure, limit, measured_by(budget, figure), OF_PROCESSES, "");
}
