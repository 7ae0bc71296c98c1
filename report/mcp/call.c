#include "report/mcp/call.h"

#include <unistd.h>

#include "report/memory/memory.h"
#include "report/render/json.h"

enum { TOP_USUAL = 10 };

int64_t integer_or(const struct tool_call *call, const char *key, int64_t usual) {
    const json_t *value = json_object_get(call->arguments, key);
    return json_is_integer(value) ? json_integer_value(value) : usual;
}

const char *name_given(const struct tool_call *call, const char *key) {
    const char *name = name_at(call->arguments, key);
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
                                  .pid = integer_or(call, "pid", 0)};
    if (!selection.target) selection.target = call->default_trace;
    if (selection.target) return selection;
    bool running =
        selection.pid && access(name_printf("/proc/%lld", (long long)selection.pid), F_OK) == 0;
    if (!running) return (struct selection){.target = "heaptag.out", .pid = selection.pid};
    return (struct selection){.target = name_printf("%lld", (long long)selection.pid)};
}

void add_limits(json_t *answer, const struct limits *limits) {
    if (!json_object_get(answer, "limits")) json_object_set_new(answer, "limits", json_array());
    json_t *rows = limits_json(limits);
    json_array_extend(json_object_get(answer, "limits"), rows);
    json_decref(rows);
}

json_t *about_subject(const struct tool_call *call, subject_answer *make, struct failure *failure) {
    struct selection selection = selection_of(call);
    struct subject subject;
    json_t *answer =
        subject_open(&subject, &selection, failure) ? make(call, &subject, failure) : NULL;
    if (answer) {
        struct limits limits = {0};
        if (subject.by_peak)
            limits_add(
                &limits, "process_chosen",
                "of %zu processes, this is the one with the largest peak; `pid` picks another",
                subject.members.count);
        add_limits(answer, &limits);
        free(limits.rows);
        json_object_set_new(answer, "process", trace_json(&subject.profile->trace));
    }
    subject_free(&subject);
    return answer;
}

void add_moment_limits(json_t *answer, const struct moment *moment) {
    /* For the limit that says what the heap's figures leave out. */
    struct mappings mappings = mappings_at(moment->profile, moment->snapshot);
    mappings_free(&mappings);
    struct limits limits = {0};
    moment_limits(moment, &limits);
    add_limits(answer, &limits);
    free(limits.rows);
}
