/* Two passes over the processes: one to sum their timing, and one for their figures and doubts. */
#include "report/answers/check/evidence.h"

#include <math.h>
#include <string.h>

#include "report/answers/check/sampling.h"
#include "report/answers/limits.h"
#include "report/answers/pool_limits.h"
#include "report/query/runtimes.h"

struct inquest {
    struct evidence *evidence;
    const struct budgets *budgets;
    const struct question *question;
    struct scene from, to; /* the first has no roles unless it was asked for */
    bool of_whole_run, any_allocated;
    struct table tags;
    struct pool_limits limits;
    int64_t heaviest_sample;
    struct range *spans; /* of each budget over all processes: their own figures */
};

static const struct snapshot *snapshot_in(const struct scene *scene, const struct subject *subject,
                                          const struct member *member) {
    const struct stop *stop = scene_role(scene, subject, member)->stop;
    return stop ? trace_snapshot(&member->profile->trace, stop->seq) : NULL;
}

static void sum_timing(struct inquest *inquest) {
    struct evidence *evidence = inquest->evidence;
    struct timing_sum sum = {0};
    for (struct member *member = NULL; (member = subject_next(&evidence->subject, member));) {
        const struct snapshot *snapshot = snapshot_in(&inquest->to, &evidence->subject, member);
        if (snapshot) timing_sum_add(&sum, &member->profile->trace, NULL, snapshot, SIGHT_WHOLE);
    }
    evidence->timing = timing_sum_end(&sum, &evidence->limits);
}

/* Unless it was chosen, the span is from the first to the last of the snapshots that were taken, or
 * with fewer than two it is the whole run. A process that started later grew from nothing. */
static void find_span(const struct inquest *inquest, struct witness *witness) {
    const struct subject *subject = &inquest->evidence->subject;
    const struct snapshot *start = witness->moment.profile->trace.snapshots.rows;
    witness->to = witness->moment.snapshot;
    if (inquest->from.roles) {
        witness->from = snapshot_in(&inquest->from, subject, witness->member) ?: start;
        witness->lacks_from =
            scene_role(&inquest->from, subject, witness->member)->presence == PRESENCE_UNSEEN;
        return;
    }
    bool closing = snapshot_is_closing(witness->to);
    bool took_several = witness->to - start - closing >= 2;
    witness->from = start + took_several;
    witness->to -= took_several && closing;
}

static const char *whose(const struct inquest *inquest, const struct witness *witness) {
    const struct trace_header *header = &witness->member->header;
    if (inquest->evidence->subject.selected == 1) return "";
    return name_printf("%.40s (pid %lld): ", header->program, (long long)header->pid);
}

/* The objects that Python keeps out of the heap can take no more than its arenas, and any of them
 * may be the name's. */
static void widen_for_python(struct figure *figure, const struct witness *witness) {
    int64_t bytes = python_arenas_at(&witness->moment).live_bytes;
    figure->slack_above += bytes;
    if (bytes)
        figure->margin = "with the small objects in Python's arenas (--python objects counts them)";
    if (!witness->member->header.pruned) return;
    /* Totals know only that there were arenas. */
    array_each (limit, &witness->moment.snapshot->limits)
        if (limit->id == LIMIT_PYTHON_ARENAS) figure->may_be_more = limit->text;
}

/* Finds the process that is most to blame for a figure over all of them. */
static void add_share(struct figure *figure, struct range *span, const struct budget *budget,
                      const struct witness *witness, const char *process) {
    struct figure own = time_figure(&witness->timing, budget);
    if (own.absent) return;
    if (witness->lacks_to) {
        figure->may_be_more = name_printf("%sit was running, but has no such snapshot", process);
        return;
    }
    if (budget->gauge == GAUGE_REQUEST_LIVE) widen_for_python(figure, witness);
    if (budget->gauge == GAUGE_REQUEST_LIVE && own.value < figure->value && !figure->member)
        figure->context = name_printf("%s, summed over processes", figure->context);
    if (!figure->member || own.value > span->most) {
        *span = (struct range){figure->member ? span->least : own.value, own.value};
        figure->member = witness->member;
        figure->seq = witness->moment.snapshot->seq;
    }
    span->least = fminl(span->least, own.value);
}

static void hear(struct inquest *inquest, struct witness *witness) {
    const struct budgets *budgets = inquest->budgets;
    struct figures *all = inquest->evidence->figures;
    const char *process = whose(inquest, witness);
    for (size_t i = 0; i < budgets->count; i++) {
        if (gauge_is_of_each(budgets->rows[i].gauge)) {
            struct figure *figure = array_add(&all[i]);
            *figure = size_figure(witness, &budgets->rows[i]);
            figure->member = witness->member;
        } else {
            add_share(all[i].rows, &inquest->spans[i], &budgets->rows[i], witness, process);
        }
    }
    query_add(&inquest->tags, &(struct query){.keys = KEY(BY_TAG)}, &witness->moment, 1);
    answer_limits(&witness->limits, &witness->moment, OF_EVERYTHING);
    for (size_t i = 0; i < budgets->count; i++)
        note_doubts(&all[i].rows[all[i].count - 1], &budgets->rows[i], witness, process);
    pool_limits_add(&inquest->limits, &witness->moment, &witness->limits);
    inquest->any_allocated |= witness->moment.heap.allocs > 0;
    if (heaviest_sample(&witness->moment) > inquest->heaviest_sample)
        inquest->heaviest_sample = heaviest_sample(&witness->moment);
}

static void hear_all(struct inquest *inquest) {
    struct subject *subject = &inquest->evidence->subject;
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        if (scene_role(&inquest->to, subject, member)->presence == PRESENCE_ABSENT) continue;
        const struct trace *trace = &member->profile->trace;
        const struct snapshot *snapshot = snapshot_in(&inquest->to, subject, member);
        struct witness witness = {.member = member,
                                  .moment =
                                      moment_at(member->profile, snapshot ?: trace_last(trace)),
                                  .question = inquest->question,
                                  .lacks_to = !snapshot,
                                  .in_whole_run = inquest->of_whole_run};
        find_span(inquest, &witness);
        witness.timing = timing_at(trace, witness.moment.snapshot);
        witness.rules = xcalloc(1, sizeof *witness.rules);
        array_each (line, &trace->rules)
            rules_parse(witness.rules, *line, strlen(*line), &(struct rules_error){0});
        hear(inquest, &witness);
        inquest->evidence->processes++;
        timing_free(&witness.timing);
        moment_free(&witness.moment);
        free(witness.rules);
        free(witness.limits.rows);
    }
}

static void finish_shared(const struct inquest *inquest, struct figure *figure, struct range span) {
    if (figure->absent) return;
    /* A percentile of all the calls lies between the lowest and the highest of the processes'. */
    if (figure->value == COST_UNKNOWN) {
        figure->value = span.most;
        figure->range = span;
        figure->context = " in the slowest process";
        figure->margin = "from traces with no histograms";
    }
    if (figure->unit == UNIT_NS || figure->unit == UNIT_INSTRUCTIONS) return;
    if (inquest->heaviest_sample && figure->named) {
        figure->estimate = true;
        figure->may_be_more = figure->may_be_less =
            "the heap was sampled, which gives no bound for the requests of one name";
    } else if (inquest->heaviest_sample) {
        figure->estimate = true;
        figure->range.least =
            sampled_count_least(figure->records->allocs, inquest->heaviest_sample) /
            figure->records->whole.count;
        figure->may_be_more = figure->may_be_more ?: counts_were_sampled;
    }
    if (!inquest->any_allocated) figure->absent = trace_is_empty;
}

static void explain_absence(const struct inquest *inquest, struct figures *figures,
                            const char *tag) {
    /* The reason of the process that came nearest to having a figure. */
    const char *reason = trace_is_empty;
    array_each (figure, figures) {
        if (!figure->absent) return;
        if (figure->absent != trace_is_empty &&
            (reason == trace_is_empty || reason == tag_is_absent))
            reason = figure->absent;
    }
    figures->absent = reason;
    figures->untagged = reason == tag_is_absent;
    if (!figures->untagged) return;
    const char *list = "";
    array_each (row, &inquest->tags)
        list = offer_name(list, (size_t)(row - inquest->tags.rows), row->name);
    figures->absent = name_printf("nothing in the trace is tagged `%s`%s", tag, list);
}

static void gather(struct inquest *inquest) {
    struct evidence *evidence = inquest->evidence;
    const struct budgets *budgets = inquest->budgets;
    bool summed = false;
    for (size_t i = 0; i < budgets->count; i++) {
        if (gauge_is_of_each(budgets->rows[i].gauge)) continue;
        if (!summed) sum_timing(inquest);
        summed = true;
        *array_add(&evidence->figures[i]) = time_figure(&evidence->timing, &budgets->rows[i]);
    }
    hear_all(inquest);
    table_sort(&inquest->tags, COUNTER_LIVE_BYTES);
    limits_merge(&evidence->limits, &evidence->subject.limits);
    for (size_t i = 0; i < budgets->count; i++) {
        struct figures *figures = &evidence->figures[i];
        if (!gauge_is_of_each(budgets->rows[i].gauge))
            finish_shared(inquest, figures->rows, inquest->spans[i]);
        array_each (figure, figures)
            note_common_doubts(figure, &budgets->rows[i], &evidence->limits);
        explain_absence(inquest, figures, budgets->rows[i].name);
    }
    pool_limits_finish(&inquest->limits, NULL, &evidence->limits);
}

bool evidence_open(struct evidence *evidence, const struct selection *selection,
                   const struct question *question, const struct budgets *budgets,
                   struct failure *failure) {
    *evidence = (struct evidence){.figures = xcalloc(budgets->count, sizeof *evidence->figures),
                                  .budget_count = budgets->count};
    struct subject *subject = &evidence->subject;
    struct inquest inquest = {evidence, budgets, .question = question,
                              .spans = xcalloc(budgets->count, sizeof *inquest.spans)};
    bool from_chosen = question->from != SEQ_DEFAULT || question->from_label;
    bool good = subject_open(subject, selection, failure) &&
                scene_open(&inquest.to, subject, question->to, question->to_label, failure) &&
                (!from_chosen ||
                 scene_open(&inquest.from, subject, question->from, question->from_label, failure));
    inquest.of_whole_run = !selection->pid && !ledger_path_beside(selection->target);
    if (good) gather(&inquest);
    scene_free(&inquest.from);
    scene_free(&inquest.to);
    table_free(&inquest.tags);
    free(inquest.spans);
    return good;
}

void evidence_close(struct evidence *evidence) {
    for (size_t i = 0; i < evidence->budget_count; i++) free(evidence->figures[i].rows);
    free(evidence->figures);
    free(evidence->limits.rows);
    timing_free(&evidence->timing);
    subject_free(&evidence->subject);
}
