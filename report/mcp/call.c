#include "report/mcp/call.h"

#include <unistd.h>

#include "report/answers/limits.h"
#include "report/json/values.h"
#include "report/mcp/bound.h"

enum { TOP_USUAL = 10 };

int64_t integer_or(const struct tool_call *call, const char *key, int64_t usual) {
    const json_t *value = json_object_get(call->arguments, key);
    return json_is_integer(value) ? json_integer_value(value) : usual;
}

const char *name_given(const struct tool_call *call, const char *key) {
    const char *name = text_member(call->arguments, key);
    return *name ? name : NULL;
}

bool is_set(const struct tool_call *call, const char *key) {
    return json_is_true(json_object_get(call->arguments, key));
}

size_t top_of(const struct tool_call *call) {
    return (size_t)integer_or(call, "top", TOP_USUAL);
}

struct selection selection_of(const struct tool_call *call) {
    struct selection selection = {.target = name_given(call, "trace"),
                                  .pid = integer_or(call, "pid", 0),
                                  .program = name_given(call, "program")};
    if (!selection.target) selection.target = call->default_trace;
    if (selection.target) return selection;
    bool running =
        selection.pid && access(name_printf("/proc/%lld", (long long)selection.pid), F_OK) == 0;
    selection.target = running ? name_printf("%lld", (long long)selection.pid) : "heaptag.out";
    if (running) selection.pid = 0;
    return selection;
}

json_t *about_subject(const struct tool_call *call, subject_answer *make, struct failure *failure) {
    struct selection selection = selection_of(call);
    struct subject subject;
    json_t *answer =
        subject_open(&subject, &selection, failure) ? make(call, &subject, failure) : NULL;
    if (answer) {
        json_t *merged = json_object_get(answer, "merged");
        if (merged || subject.by_peak || subject.by_records)
            add_limit(answer, LIMIT_PROCESS_CHOSEN,
                      name_printf(
                          "%sthe keys at the top are of one process of %zu%s; `pid` picks another",
                          merged ? "`merged` has all processes together; " : "",
                          subject.members.count,
                          subject.by_records ? ", the largest that has records"
                          : subject.by_peak  ? ", the one with the largest peak"
                                             : ""));
        json_object_set_new(answer, "process", trace_json(&subject.profile->trace));
        if (merged) {
            json_t *reordered = json_pack("{sO}", "merged", merged);
            json_object_update_new(reordered, answer);
            answer = reordered;
        }
    }
    subject_free(&subject);
    return answer;
}

void add_heap_limits(json_t *answer, const struct moment *moment) {
    struct limits limits = {0};
    answer_limits(&limits, moment, OF_ALL_HEAP);
    add_limits(answer, &limits);
    free(limits.rows);
}
