#include "preload/hooks/match.h"

#include "preload/hooks/call.h"
#include "preload/hooks/notes.h"
#include "preload/state/profiler.h"
#include "tagger/base/text.h"

/* In a plan's `wanted_for`, above the kinds: a rule spelled out a C++ function's parameters. */
#define BY_PARAMETERS (UINT64_C(1) << 32)

enum { MATCHES_MAX = 1 << 22 };

static struct region memory = {.capacity = MATCHES_MAX * sizeof(struct plan)};

struct search {
    const struct module_record *facts;
    struct matches found;
    struct {
        uint64_t offset;
        bool by_name; /* else by offset, or it is for another module */
        bool by_offset;
    } rules[RULES_MAX];
};

static bool is_hook_rule(const struct rule *rule) {
    return rule->kind >= RULE_HOSTCALL && rule->kind <= RULE_REQUEST && *rule->glob != '@';
}

bool match_any_rules(void) {
    for (unsigned i = 0; i < profiler.rules.count; i++)
        if (is_hook_rule(&profiler.rules.rows[i])) return true;
    return false;
}

static void add(struct search *search, struct function_symbol function, uint64_t wanted_for) {
    struct matches *found = &search->found;
    if (found->count == MATCHES_MAX ||
        !region_reach(&memory, (found->count + 1) * sizeof *found->plans)) {
        profiler_limit(LIMIT_SYMBOLS_UNREAD, search->facts->name,
                       "there was no memory for all that rules match in it");
        return;
    }
    found->plans = (struct plan *)memory.start;
    found->plans[found->count++] = (struct plan){.function = function, .wanted_for = wanted_for};
}

static uint64_t wanted_by_name(const struct rule *rule, const struct spellings *spellings) {
    int spelling = spellings_match(spellings, rule->glob);
    return spelling < 0 ? 0 : RULE_BIT(rule->kind) | (spelling > 1 ? BY_PARAMETERS : 0);
}

static void match_function(void *context, struct function_symbol function) {
    struct search *search = context;
    if (plan_is_cold_half(function.name)) return;
    bool worth_spelling = false;
    for (unsigned i = 0; i < profiler.rules.count && !worth_spelling; i++)
        worth_spelling = search->rules[i].by_name &&
                         spellings_may_match(function.name, profiler.rules.rows[i].glob);
    struct spellings spellings;
    (worth_spelling ? spellings_of_symbol : spellings_of_name)(&spellings, function.name);
    uint64_t wanted_for = 0;
    for (unsigned i = 0; i < profiler.rules.count; i++) {
        const struct rule *rule = &profiler.rules.rows[i];
        uint64_t wanted = search->rules[i].by_name ? wanted_by_name(rule, &spellings) : 0;
        if (search->rules[i].by_offset && search->rules[i].offset == function.start)
            wanted = RULE_BIT(rule->kind);
        /* The compiler may split off part of a function, and a call would then end two frames. */
        if (rule->kind == RULE_FRAME && strstr(function.name, ".part.") &&
            strcmp(rule->glob, function.name) != 0)
            continue;
        if (wanted) notes_match_rule((int)i);
        wanted_for |= wanted;
    }
    if (wanted_for) add(search, function, wanted_for);
}

static void prepare_rule(struct search *search, unsigned index) {
    const struct rule *rule = &profiler.rules.rows[index];
    char module[RULE_WORD_MAX + 1];
    uint64_t offset = 0;
    bool is_offset = plan_parse_offset(rule->glob, module, sizeof module, &offset);
    search->rules[index].offset = offset;
    search->rules[index].by_name = is_hook_rule(rule) && !is_offset;
    search->rules[index].by_offset = is_hook_rule(rule) && is_offset &&
                                     (glob_matches(module, search->facts->name) ||
                                      glob_matches(module, base_name(search->facts->path)));
    if (!search->rules[index].by_offset) return;
    notes_match_rule((int)index);
    add(search, (struct function_symbol){rule->glob, offset, 0}, RULE_BIT(rule->kind));
}

/* Of the names for one address, a symbol's is better than an offset, and "read" than "__read". */
static bool is_better_named(const struct plan *plan, const struct plan *other) {
    if (!plan->function.size != !other->function.size) return plan->function.size;
    return strlen(plan->function.name) < strlen(other->function.name);
}

static void merge_aliases(struct matches *found) {
    plans_sort(found->plans, found->count);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        struct plan plan = found->plans[i];
        if (kept && found->plans[kept - 1].function.start == plan.function.start) {
            const struct plan *alias = &found->plans[--kept];
            plan.wanted_for |= alias->wanted_for;
            if (!is_better_named(&plan, alias)) plan.function = alias->function;
        }
        found->plans[kept++] = plan;
    }
    found->count = kept;
}

struct matches match_module(const struct image *image, const struct image *debug,
                            const struct module_record *facts) {
    struct search search = {.facts = facts};
    for (unsigned i = 0; i < profiler.rules.count; i++) prepare_rule(&search, i);
    image_each_function(image, match_function, &search);
    image_each_function(debug, match_function, &search);
    merge_aliases(&search.found);
    return search.found;
}

uint32_t match_kinds(const struct plan *plan) {
    return (uint32_t)plan->wanted_for;
}

void match_name(const struct plan *plan, char name[NAME_MAX_BYTES + 1]) {
    const char *symbol = plan->function.name;
    struct spellings spellings;
    spellings_of_symbol(&spellings, symbol);
    unsigned chosen = plan->wanted_for & BY_PARAMETERS ? spellings.whole : spellings.brief;
    if (strstr(symbol, "+0x") || strstr(symbol, "+0X")) chosen = 0;
    struct text text = text_in(name, NAME_MAX_BYTES + 1);
    text_add(&text, spellings.rows[chosen]);
    /* A clone stands for its function, but a part may be called from it as well. */
    const char *part = strstr(symbol, ".part.");
    if (part && !strstr(name, ".part.")) text_add(&text, part);
}
