/* What the tools' answers share: reading arguments, opening the process, and adding limits. */
#pragma once

#include "report/answers/subject.h"
#include "report/mcp/tools.h"

int64_t integer_or(const struct tool_call *call, const char *key, int64_t usual);
/* NULL if it is absent, empty or not a string. */
const char *name_given(const struct tool_call *call, const char *key);
bool is_set(const struct tool_call *call, const char *key);
size_t top_of(const struct tool_call *call);
struct selection selection_of(const struct tool_call *call);

/* Opens the process that the call names, and adds `process` to what `make` answers of it. Any
 * `merged` comes first. */
json_t *about_subject(const struct tool_call *call, subject_answer *make, struct failure *failure);

/* Whether an answer about it has `merged`. */
static inline bool is_several(const struct subject *subject) {
    return subject->selected > 1;
}

void add_heap_limits(json_t *answer, const struct moment *moment);

/* What each tool answers. They are the objects that `--json` prints, with fewer rows. */
subject_answer answer_perf, answer_summary, answer_diff, answer_snapshot, answer_sites,
    answer_leaks;
json_t *answer_processes(const struct tool_call *call, struct failure *failure);
