#include "report/answers/round.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "report/query/seal.h"
#include "tagger/format/ledger.h"

bool is_label(const char *text) {
    return text[strspn(text, "+-0123456789")] != '\0';
}

static bool is_used(const struct subject *subject, const char *label) {
    array_each (member, &subject->members)
        if (member->selected && member_stop(member, 0, label)) return true;
    return false;
}

/* It follows the highest, since a lower number that is free may be a thinned snapshot's. */
static const char *new_label(const struct subject *subject) {
    static const char prefix[] = "snap-";
    int64_t highest = 0;
    array_each (member, &subject->members)
        array_each (stop, &member->stops) {
            if (!stop->label || !starts_with(stop->label, prefix)) continue;
            const char *rest = stop->label + strlen(prefix);
            int64_t number = is_label(rest) ? 0 : strtoll(rest, NULL, 10);
            if (number > highest && number < INT64_MAX) highest = number;
        }
    return name_printf("%s%lld", prefix, (long long)highest + 1);
}

/* Of two rounds with one label, a process that ended in between would have only the first. */
static bool is_sound(const struct subject *subject, const char *label, struct failure *failure) {
    if (!is_label(label) || strcasecmp(label, "peak") == 0)
        return fail(failure, "a label can't be empty, a number or `peak`, as `%s` is", label);
    if (strlen(label) >= NAME_MAX_BYTES)
        return fail(failure, "a label has at most %d bytes", NAME_MAX_BYTES - 1);
    json_t *as_json = json_string(label);
    json_decref(as_json);
    if (!as_json) return fail(failure, "a label is text in UTF-8, and `%s` is not", label);
    return !is_used(subject, label) ||
           fail(failure, "a snapshot is already labelled `%s`; choose another label", label);
}

/* A process that has just ended is not a refusal. */
static void take_one(struct round *round, const struct member *member) {
    struct failure failure;
    struct ledger_file ledger;
    const char *path = ledger_path_beside(member->path);
    if (!ledger_file_open(&ledger, path, true, &failure)) {
        if (access(path, F_OK) == 0) *array_add(&round->refusals) = failure.text;
        return;
    }
    if (ledger.running) {
        struct shot shot = {.member = member};
        ledger_file_survey(&ledger);
        if (ledger_file_snapshot(&ledger, round->label, &shot.seq, &failure))
            *array_add(&round->shots) = shot;
        else
            *array_add(&round->refusals) = failure.text;
    }
    ledger_file_close(&ledger);
}

bool round_take(struct round *round, const struct subject *subject, const char *label,
                struct failure *failure) {
    bool of_many = subject->folder && subject->selected == subject->members.count;
    *round = (struct round){.label = label ? name_of(label) : of_many ? new_label(subject) : NULL};
    if (label && !is_sound(subject, round->label, failure)) return false;
    /* The lead may be an image that its process has replaced by exec. */
    const struct trace *trace = &subject->profile->trace;
    array_each (member, &subject->members)
        if ((member->selected || member->header.pid == trace->header.pid) &&
            member->fate == FATE_RUNNING)
            take_one(round, member);
    if (round->shots.count) return true;
    if (round->refusals.count) return failed(failure, round->refusals.rows[0]);
    if (subject->selected > 1)
        return fail(failure, "%s: none of the run's processes is running", subject->folder);
    return fail(failure, "%s: the process is not running (%s)", trace->path,
                describe_fate(trace->fate, trace->signal));
}

bool round_seal(const struct round *round, struct failure *failure) {
    bool good = true;
    array_each (shot, &round->shots)
        good &= seal_in_passing(&(struct selection){.target = shot->member->path}, failure);
    return good;
}

void round_free(struct round *round) {
    free(round->shots.rows);
    free(round->refusals.rows);
}
