#include "report/commands/inquiry.h"

#include <strings.h>

#include "report/analysis/retag.h"

struct inquiry inquiry_default(void) {
    return (struct inquiry){.question = {.from = SEQ_DEFAULT, .to = SEQ_DEFAULT}};
}

void inquiry_choose_tables(struct inquiry *inquiry) {
    const struct view *view = &inquiry->view;
    bool usual = inquiry->json || (!view->only && !view->processes);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        inquiry->question.wanted[grouping] =
            (usual && grouping != BY_STACK) || (view->only && grouping == view->grouping);
}

bool refuse(const struct flag *flag, const char *takes, const char *value,
            struct failure *failure) {
    return fail(failure, "--%s takes %s, not `%s`", flag->name, takes, value);
}

bool take_by(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    static const char *const words[GROUPING_COUNT] = {
        [BY_TAG] = "tag", [BY_THREAD] = "thread", [BY_SITE] = "site", [BY_STACK] = "stack"};
    struct view *view = &((struct inquiry *)inquiry)->view;
    view->processes = strcasecmp(value, "process") == 0;
    view->entries = ((struct inquiry *)inquiry)->question.of_time = strcasecmp(value, "entry") == 0;
    view->only = !view->processes && !view->entries;
    if (!view->only) return true;
    for (view->grouping = 0; view->grouping < GROUPING_COUNT; view->grouping++)
        if (strcasecmp(value, words[view->grouping]) == 0) return true;
    return refuse(flag, "tag, thread, site, stack, entry or process", value, failure);
}

bool take_at(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct question *question = &((struct inquiry *)inquiry)->question;
    question->at_peak = strcasecmp(value, "peak") == 0;
    return question->at_peak || parse_number(value, &question->to) ||
           refuse(flag, "`peak` or a snapshot's number", value, failure);
}

bool take_from(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    return parse_number(value, &((struct inquiry *)inquiry)->question.from) ||
           refuse(flag, "a snapshot's number", value, failure);
}

bool take_to(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    return parse_number(value, &((struct inquiry *)inquiry)->question.to) ||
           refuse(flag, "a snapshot's number", value, failure);
}

bool take_pid(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    int64_t *pid = &((struct inquiry *)inquiry)->selection.pid;
    return (parse_number(value, pid) && *pid) || refuse(flag, "a process's id", value, failure);
}

bool take_top(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    int64_t top = INT32_MAX;
    if (strcasecmp(value, "all") != 0 && (!parse_number(value, &top) || !top))
        return refuse(flag, "a number of rows or `all`", value, failure);
    ((struct inquiry *)inquiry)->view.top = (size_t)top;
    return true;
}

bool take_rules(void *inquiry, const struct flag *flag __attribute__((unused)), const char *value,
                struct failure *failure) {
    static struct rules rules;
    ((struct inquiry *)inquiry)->selection.rules = &rules;
    return rules_add_file(&rules, value, failure);
}

bool take_json(void *inquiry, const struct flag *flag __attribute__((unused)),
               const char *value __attribute__((unused)),
               struct failure *failure __attribute__((unused))) {
    ((struct inquiry *)inquiry)->json = true;
    return true;
}
