#include "report/commands/inquiry.h"

#include <strings.h>

#include "report/query/retag.h"

void inquiry_choose_tables(struct inquiry *inquiry) {
    const struct view *view = &inquiry->view;
    bool usual = inquiry->json || (!view->only && !view->processes);
    inquiry->question.tables =
        (usual ? groupings_usual() : 0) | (view->only ? KEY(view->grouping) : 0);
    inquiry->question.for_people = !inquiry->json;
}

bool take_by(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct view *view = &((struct inquiry *)inquiry)->view;
    view->processes = strcasecmp(value, "process") == 0;
    view->entries = ((struct inquiry *)inquiry)->question.of_time = strcasecmp(value, "entry") == 0;
    view->only = !view->processes && !view->entries;
    if (!view->only) return true;
    view->grouping = grouping_named(value);
    if (view->grouping < GROUPING_COUNT && groupings[view->grouping].json_key) return true;
    return refuse(flag, "tag, thread, site, stack, entry or process", value, failure);
}

bool take_at(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct question *question = &((struct inquiry *)inquiry)->question;
    question->at_peak = strcasecmp(value, "peak") == 0;
    return question->at_peak || parse_number(value, &question->to) ||
           refuse(flag, "`peak` or a snapshot's number", value, failure);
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

bool take_output(void *path, const struct flag *flag, const char *value, struct failure *failure) {
    *(const char **)path = value;
    return (*value && !trace_path_beside(value)) ||
           refuse(flag, "a file's name that is not a trace's or a ledger's", value, failure);
}
