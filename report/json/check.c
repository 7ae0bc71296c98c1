/* A check's findings. docs/json.md lists the keys. */
#include <math.h>

#include "report/json/json.h"

static const char *const verdict_words[] = {
    [VERDICT_WITHIN] = "within", [VERDICT_OVER] = "over", [VERDICT_UNKNOWN] = "unknown"};
static const char *const unit_words[] = {[UNIT_BYTES] = "bytes",
                                         [UNIT_COUNT] = "allocs",
                                         [UNIT_NS] = "ns",
                                         [UNIT_INSTRUCTIONS] = "instructions"};

static json_t *number_json(long double value) {
    return value == floorl(value) && fabsl(value) < 0x1p63L ? json_integer((json_int_t)value)
                                                            : json_real((double)value);
}

static json_t *finding_json(const struct check *check, const struct finding *finding) {
    const struct budget *budget = finding->budget;
    json_t *object =
        json_pack("{ss so* so ss}", "kind", budget_kinds[budget->gauge].word, "name",
                  budget->name ? text_json(budget->name) : NULL, "origin",
                  text_json(budget->origin), "verdict", verdict_words[finding->verdict]);
    if (finding->why) {
        json_object_set_new(object, "reason", text_json(finding->why));
        return object;
    }
    json_t *causes = json_array();
    array_each (culprit, &finding->culprits)
        json_array_append_new(causes,
                              json_pack("{so so* sI ss sb}", "name", text_json(culprit->name),
                                        "where", culprit->note ? text_json(culprit->note) : NULL,
                                        "value", (json_int_t)culprit->value, "unit",
                                        unit_words[culprit->unit], "change", culprit->change));
    json_object_update_new(
        object,
        json_pack("{ss so so so* sb so}", "unit", unit_words[finding->figure.unit], "value",
                  number_json(finding->figure.value), "budget", number_json(finding->allowed),
                  "baseline", budget->amount.relative ? number_json(finding->baseline.value) : NULL,
                  "estimate", finding->figure.estimate, "causes", causes));
    const struct member *member = finding_process(check, finding);
    if (member)
        json_object_update_new(object,
                               json_pack("{sI so sI}", "pid", (json_int_t)member->header.pid,
                                         "program", text_json(member->header.program),
                                         "processes_over", (json_int_t)finding->processes_over));
    return object;
}

json_t *check_json(const struct check *check) {
    json_t *budgets = json_array();
    array_each (finding, &check->findings)
        json_array_append_new(budgets, finding_json(check, finding));
    return json_pack("{ss sI so so so}", "verdict", verdict_words[check->verdict],
                     "processes_judged", (json_int_t)check->trace->processes, "process",
                     trace_json(&check->trace->subject.profile->trace), "budgets", budgets,
                     "limits", limits_json(&check->limits));
}
