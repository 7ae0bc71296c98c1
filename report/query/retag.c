#include "report/query/retag.h"

#include <errno.h>
#include <string.h>

#include "report/base/map.h"
#include "report/base/progress.h"

/* What a stack offers, each the innermost of its kind. Rules are their index plus one, and 0
 * is none. */
struct offer {
    uint16_t function_rule, library_rule;
    uint32_t module, module_past_runtime;
};

struct retagger {
    const struct profile *profile;
    struct offer *by_node;
    struct map thread_rules; /* by thread id */
    const char *tags[RULES_MAX];
    bool matched[RULES_MAX];
};

/* The first rule that matches, plus one. Those that it hides count as having matched too. */
static uint16_t match(struct retagger *retagger, enum rule_kind kind,
                      const struct spellings *spellings) {
    const struct rules *rules = retagger->profile->rules;
    int first = rules_find(rules, kind, spellings, 0);
    for (int rule = first; rule >= 0; rule = rules_find(rules, kind, spellings, rule + 1))
        retagger->matched[rule] = true;
    return (uint16_t)(first + 1);
}

static uint16_t earlier_rule(uint16_t one, uint16_t other) {
    return one && (!other || one < other) ? one : other;
}

static uint16_t match_function(struct retagger *retagger, uint32_t id) {
    const struct profile *profile = retagger->profile;
    const struct call_naming *naming = symbols_naming(profile->symbols, id);
    const struct call *call = &profile->stacks.calls.rows[id];
    if (call->name) {
        struct spellings spellings;
        spellings_of_script_function(&spellings, call->name);
        return match(retagger, RULE_TAG_FUNCTION, &spellings);
    }
    uint16_t first = 0;
    for (size_t i = 0; naming && i < naming->aliases.count; i++) {
        struct spellings spellings;
        spellings_of_symbol(&spellings, naming->aliases.rows[i]);
        first = earlier_rule(first, match(retagger, RULE_TAG_FUNCTION, &spellings));
    }
    const char *module = profile->stacks.modules.rows[call->module].name;
    for (int rule = 0; (rule = rules_find_by_start(profile->rules, module,
                                                   call->function ?: call->address, rule)) >= 0;
         rule++) {
        retagger->matched[rule] = true;
        first = earlier_rule(first, (uint16_t)(rule + 1));
    }
    return first;
}

static struct offer offer_of_call(struct retagger *retagger, uint32_t id) {
    const struct call *call = &retagger->profile->stacks.calls.rows[id];
    struct offer offer = {0};
    if (id && rules_have(retagger->profile->rules, RULE_TAG_FUNCTION))
        offer.function_rule = match_function(retagger, id);
    if (!call->module) return offer;
    const struct module *module = &retagger->profile->stacks.modules.rows[call->module];
    struct spellings spellings;
    spellings_of_module(&spellings, module->path, module->name);
    offer.library_rule = match(retagger, RULE_TAG_LIBRARY, &spellings);
    offer.module = call->module;
    offer.module_past_runtime = module->runtime ? 0 : call->module;
    return offer;
}

static void match_stacks(struct retagger *retagger) {
    const struct stacks *stacks = &retagger->profile->stacks;
    struct offer *by_call = xcalloc(stacks->calls.count, sizeof *by_call);
    for (uint32_t i = 0; i < stacks->calls.count; i++) {
        progress_show("applying rules", i, stacks->calls.count);
        by_call[i] = offer_of_call(retagger, i);
    }
    retagger->by_node = xcalloc(stacks->nodes.count, sizeof *retagger->by_node);
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        struct offer offer = by_call[stacks->nodes.rows[i].call];
        struct offer outer = retagger->by_node[stacks->nodes.rows[i].true_parent];
        if (!offer.function_rule) offer.function_rule = outer.function_rule;
        if (!offer.library_rule) offer.library_rule = outer.library_rule;
        if (!offer.module) offer.module = outer.module;
        if (!offer.module_past_runtime) offer.module_past_runtime = outer.module_past_runtime;
        retagger->by_node[i] = offer;
    }
    free(by_call);
}

/* By each thread's last name, so that a cell has one tag in every snapshot. */
static void match_threads(struct retagger *retagger) {
    if (!rules_have(retagger->profile->rules, RULE_TAG_THREAD)) return;
    array_each (snapshot, &retagger->profile->trace.snapshots) {
        array_each (thread, &snapshot->threads) {
            struct spellings spellings;
            spellings_of_name(&spellings, thread->name);
            *map_slot(&retagger->thread_rules, (uint32_t)thread->id) =
                1U + match(retagger, RULE_TAG_THREAD, &spellings);
        }
    }
}

static void note_idle_rules(const struct retagger *retagger, struct profile *profile) {
    for (unsigned i = 0; i < profile->rules->count; i++) {
        const struct rule *rule = &profile->rules->rows[i];
        if (retagger->matched[i] || rule_is_for_answers(rule->kind)) continue;
        char line[3 * RULE_WORD_MAX];
        rule_describe(rule, line, sizeof line);
        if (*rule->tag)
            limits_add(&profile->limits, LIMIT_RULE_UNMATCHED,
                       "the rule `%s` matched nothing that allocated%s", line,
                       rule->kind == RULE_TAG_FUNCTION
                           ? " (an inlined, stripped or tail-calling function is on no stack)"
                           : "");
        else
            limits_add(&profile->limits, LIMIT_RULE_NEEDS_RUN,
                       "the rule `%s` can't be applied to a trace; give it to `heaptag run`", line);
    }
}

struct retagger *retagger_open(struct profile *profile) {
    struct retagger *retagger = xcalloc(1, sizeof *retagger);
    retagger->profile = profile;
    for (unsigned i = 0; i < profile->rules->count; i++)
        retagger->tags[i] = name_of(profile->rules->rows[i].tag);
    match_stacks(retagger);
    match_threads(retagger);
    note_idle_rules(retagger, profile);
    if (profile->trace.header.forked)
        limits_add(&profile->limits, LIMIT_INHERITED_NOT_RETAGGED,
                   "what the process inherited keeps the tags that it had");
    return retagger;
}

void retagger_close(struct retagger *retagger) {
    if (!retagger) return;
    map_free(&retagger->thread_rules);
    free(retagger->by_node);
    free(retagger);
}

const char *retagger_tag(struct retagger *retagger, const struct cell *cell) {
    const struct trace *trace = &retagger->profile->trace;
    const struct stacks *stacks = &retagger->profile->stacks;
    const char *pushed = trace_tag_name(trace, cell->pushed_tag);
    if (pushed) return pushed;

    struct offer offer = retagger->by_node[cell->node];
    if (offer.function_rule) return retagger->tags[offer.function_rule - 1];
    if (offer.library_rule) return retagger->tags[offer.library_rule - 1];
    uint32_t thread_rule = map_get(&retagger->thread_rules, cell->thread);
    if (thread_rule > 1) return retagger->tags[thread_rule - 2];

    const char *scope = trace_tag_name(trace, cell->scope_tag);
    if (scope) return scope;
    uint32_t module = offer.module_past_runtime ? offer.module_past_runtime : offer.module;
    return module ? stacks->modules.rows[module].name : name_of("(unknown)");
}

bool rules_add_text(struct rules *rules, const char *source, const char *text, size_t length,
                    struct failure *failure) {
    struct rules_error error;
    if (rules_parse(rules, text, length, &error)) return true;
    if (!error.line) return fail(failure, "%s: %s", source, error.text);
    return fail(failure, "%s: line %u: %s", source, error.line, error.text);
}

bool rules_add_file(struct rules *rules, const char *path, struct failure *failure) {
    FILE *file = fopen(path, "re");
    if (!file) return fail(failure, "%s: %s", path, strerror(errno));
    /* One byte too many, for the parser to refuse. */
    char *text = xmalloc(RULES_FILE_MAX + 1);
    size_t length = fread(text, 1, RULES_FILE_MAX + 1, file);
    bool good = ferror(file) ? fail(failure, "%s: %s", path, strerror(errno))
                             : rules_add_text(rules, path, text, length, failure);
    free(text);
    fclose(file);
    return good;
}
