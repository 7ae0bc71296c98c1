#include "report/commands/inquiry.h"

#include <strings.h>

#include "report/answers/round.h"
#include "report/query/retag.h"

/* By a column's title, or by the counter's key in JSON or its word in `export --value`. */
static bool find_column(const char *word, enum counter *counter) {
    static const char *const titles[COUNTER_LEFT_BYTES + 1][2] = {
        [COUNTER_AT_PEAK_BYTES] = {"at peak", "at-peak"},
        [COUNTER_ALLOCS] = {"allocations"},
        [COUNTER_ALLOC_BYTES] = {"allocated"},
        [COUNTER_LEFT_BYTES] = {"left", "left_bytes"}};
    for (*counter = 0; *counter <= COUNTER_LEFT_BYTES; ++*counter) {
        const struct counter_row *row = *counter < COUNTER_COUNT ? &counters[*counter] : NULL;
        const char *words[] = {titles[*counter][0], titles[*counter][1], row ? row->key : NULL,
                               row ? row->word : NULL};
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (words[i] && strcasecmp(word, words[i]) == 0) return true;
    }
    return false;
}

static bool choose_order(struct inquiry *inquiry, struct failure *failure) {
    struct question *question = &inquiry->question;
    struct view *view = &inquiry->view;
    view->sorted = true;
    if (view->entries) {
        view->entry_sort = inquiry->sort;
        return entries_have_column(inquiry->sort) ||
               fail(failure,
                    "with --by entry, --sort takes total, self, worst, p99, count, allocated, "
                    "held, errors, moved or name, not `%s`",
                    inquiry->sort);
    }
    question->sorted = true;
    question->by_name = view->by_name = strcasecmp(inquiry->sort, "name") == 0;
    return question->by_name || find_column(inquiry->sort, &question->sort) ||
           fail(failure,
                "--sort takes live, left, blocks, peak, allocations, allocated, temporary or name, "
                "not `%s`",
                inquiry->sort);
}

bool inquiry_settle(struct inquiry *inquiry, struct failure *failure) {
    const struct view *view = &inquiry->view;
    bool usual = inquiry->json || (!view->only && !view->processes);
    inquiry->question.tables =
        (usual ? groupings_usual() : 0) | (view->only ? KEY(view->grouping) : 0);
    inquiry->question.for_people = !inquiry->json;
    return !inquiry->sort || choose_order(inquiry, failure);
}

bool take_by(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct view *view = &((struct inquiry *)inquiry)->view;
    view->processes = strcasecmp(value, "process") == 0;
    view->requests = strcasecmp(value, "request") == 0;
    view->entries = view->requests || strcasecmp(value, "entry") == 0;
    ((struct inquiry *)inquiry)->question.of_time = view->entries;
    view->only = !view->processes && !view->entries;
    if (!view->only) return true;
    view->grouping = grouping_named(value);
    if (view->grouping < GROUPING_COUNT && groupings[view->grouping].json_key) return true;
    return refuse(flag, "tag, thread, site, stack, entry, request or process", value, failure);
}

static bool take_snapshot(int64_t *seq, const char **label, const struct flag *flag,
                          const char *value, struct failure *failure) {
    *label = is_label(value) ? name_of(value) : NULL;
    *seq = SEQ_DEFAULT;
    return *label || parse_number(value, seq) ||
           refuse(flag, "a snapshot's number or label", value, failure);
}

bool take_from(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct question *question = &((struct inquiry *)inquiry)->question;
    return take_snapshot(&question->from, &question->from_label, flag, value, failure);
}

bool take_to(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct question *question = &((struct inquiry *)inquiry)->question;
    return take_snapshot(&question->to, &question->to_label, flag, value, failure);
}

bool take_at(void *inquiry, const struct flag *flag, const char *value, struct failure *failure) {
    struct question *question = &((struct inquiry *)inquiry)->question;
    question->at_peak = strcasecmp(value, "peak") == 0;
    return question->at_peak || take_to(inquiry, flag, value, failure);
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
