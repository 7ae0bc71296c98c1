/* The tool `leaks`. */
#include "report/json/leaks.h"
#include "report/mcp/bound.h"
#include "report/mcp/call.h"
#include "report/scan/scan.h"

json_t *answer_leaks(const struct tool_call *call, struct subject *subject,
                     struct failure *failure) {
    struct question question = {.from = integer_or(call, "from", SEQ_DEFAULT),
                                .to = integer_or(call, "to", SEQ_DEFAULT),
                                .from_label = name_given(call, "from"),
                                .to_label = name_given(call, "to")};
    struct scan_request request = SCAN_REQUEST_DEFAULT;
    request.label = name_given(call, "label");
    struct selection selection = selection_of(call);
    struct scan_outcome outcome = {0};
    struct leaks leaks = {0};
    bool stored = is_set(call, "stored") || question.to != SEQ_DEFAULT || question.to_label;
    json_t *answer = NULL;
    if ((stored || scan_running(&outcome, subject, &selection, &request, failure)) &&
        leaks_make(&leaks, subject, &question, failure)) {
        answer = leaks_json(&leaks, top_of(call));
        array_each (refusal, &outcome.refusals) add_limit(answer, LIMIT_NOT_SCANNED, *refusal);
        subject->by_peak = false; /* the answer is of all the processes */
    }
    leaks_free(&leaks);
    scan_outcome_free(&outcome);
    return answer;
}
