#include "report/answers/difference.h"

#include "report/answers/limits.h"
#include "report/answers/pool_limits.h"

/* What is added up while the processes pass. */
struct pass {
    struct difference *difference;
    struct pool_limits limits;
    struct timing_sum timing;
    bool merged;
};

/* Ids, addresses and lines differ between two runs or builds. Within one process, a thread that was
 * renamed or has finished must not seem to have handed its memory to another. */
static void add_tables(struct difference *difference, struct moment *moment,
                       const struct snapshot *latest, int sign) {
    bool one_process = difference->one_run && !difference->after.several;
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        struct query query = {.keys = KEY(by),
                              .by_function = !difference->one_run,
                              .threads = one_process ? THREADS_FOLDED : THREADS_BY_NAME,
                              .threads_at = latest};
        if (difference->wanted & KEY(by)) query_add(&difference->tables[by], &query, moment, sign);
    }
    moment_free(moment);
}

/* Either moment is NULL if the process is not in that scene. Tells how far its names of requests
 * can be trusted. */
static enum sight add_process(struct pass *pass, struct moment *from, struct moment *to) {
    if (to) add_tables(pass->difference, to, NULL, 1);
    if (from) add_tables(pass->difference, from, to ? to->snapshot : NULL, -1);
    const struct moment *later = !to || (from && from->snapshot > to->snapshot) ? from : to;
    struct limits own = {0};
    answer_limits(&own, later, OF_ALL_HEAP);
    pool_limits_add(&pass->limits, later, &own);
    enum sight sight = sight_of_names(&own);
    free(own.rows);
    return sight;
}

static void add_shift(struct pass *pass, const struct member *member, const struct moment *from,
                      const struct moment *to, enum sight sight) {
    struct difference *difference = pass->difference;
    struct subject *subject = difference->after.subject;
    enum presence was = scene_role(&difference->before.scene, subject, member)->presence;
    enum presence is = scene_role(&difference->after.scene, subject, member)->presence;
    if (was == PRESENCE_ENDED && is == PRESENCE_ENDED) return;
    struct shift shift = {.member = member, .started = !from, .ended = is == PRESENCE_ENDED};
    if (to) counts_add(&shift.change, &to->heap, 1);
    if (from) counts_add(&shift.change, &from->heap, -1);
    *array_add(&difference->shifts) = shift;
    if (to && (!from || from->snapshot < to->snapshot))
        timing_sum_add(&pass->timing, &member->profile->trace, from ? from->snapshot : NULL,
                       to->snapshot, sight);
}

static void finish_limits(struct pass *pass, struct side *side) {
    struct limits own = {0};
    scene_close(&side->scene);
    pool_limits_finish(&pass->limits, &side->scene, &own);
    if (pass->difference->one_run)
        limits_merge(&pass->difference->limits, &own);
    else
        limits_merge_as(&pass->difference->limits, &own, side->path);
    free(own.rows);
}

/* A process that is left out of one scene is left out of both, or all that it holds would seem to
 * be a change. */
static void compare_snapshots(struct pass *pass, struct subject *subject) {
    struct difference *difference = pass->difference;
    struct scene *before = &difference->before.scene, *after = &difference->after.scene;
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        if (scene_role(before, subject, member)->presence == PRESENCE_UNSEEN ||
            scene_role(after, subject, member)->presence == PRESENCE_UNSEEN)
            continue;
        struct moment moments[2];
        struct moment *from = scene_take(before, subject, member, moments) ? moments : NULL;
        struct moment *to = scene_take(after, subject, member, moments + 1) ? moments + 1 : NULL;
        if (!from && !to) continue;
        enum sight sight = add_process(pass, from, to);
        struct moment spares[2];
        footprint_change_add(&difference->footprint,
                             scene_resident(before, subject, member, from, spares),
                             scene_resident(after, subject, member, to, spares + 1));
        if (pass->merged) add_shift(pass, member, from, to, sight);
    }
    scene_close(before);
    finish_limits(pass, &difference->after);
    scene_limits(&difference->limits, before);

    struct limits of_time = {0};
    difference->timing = timing_sum_end(&pass->timing, &of_time);
    if (timing_has_scopes(&difference->timing)) limits_merge(&difference->limits, &of_time);
    free(of_time.rows);
}

static void add_run(struct pass *pass, struct side *side, int sign) {
    struct difference *difference = pass->difference;
    for (struct member *member = NULL; (member = subject_next(side->subject, member));) {
        struct moment moment, spare;
        if (!scene_take(&side->scene, side->subject, member, &moment)) continue;
        add_process(pass, sign < 0 ? &moment : NULL, sign > 0 ? &moment : NULL);
        struct moment *resident =
            scene_resident(&side->scene, side->subject, member, &moment, &spare);
        if (difference->before.several || difference->after.several)
            footprint_change_add(&difference->footprint, sign < 0 ? resident : NULL,
                                 sign > 0 ? resident : NULL);
    }
    finish_limits(pass, side);
}

/* Of a side that has one process. */
static struct moment moment_in(const struct side *side) {
    struct profile *profile = side->subject->profile;
    return moment_at(profile, trace_snapshot(&profile->trace, side->seq));
}

static void compare_runs(struct pass *pass) {
    struct side *before = &pass->difference->before, *after = &pass->difference->after;
    add_run(pass, after, 1);
    add_run(pass, before, -1);
    if (before->several || after->several) return;
    struct moment from = moment_in(before), to = moment_in(after);
    footprint_change_add(&pass->difference->footprint, &from, &to);
}

static bool side_open(struct side *side, struct subject *subject, int64_t seq, const char *label,
                      struct failure *failure) {
    bool several = subject->selected > 1;
    *side = (struct side){.subject = subject,
                          .several = several,
                          .path = several ? subject->folder : subject->profile->trace.path};
    if (!scene_open(&side->scene, subject, seq, label, failure)) return false;
    for (size_t i = 0; i < subject->members.count; i++)
        if (side->scene.roles[i].stop) side->seq = side->scene.roles[i].stop->seq;
    return true;
}

static bool compare(struct difference *difference, struct subject *from, struct subject *to,
                    const struct question *question, bool merged, struct failure *failure) {
    *difference = (struct difference){.from.profile = from->profile,
                                      .to.profile = to->profile,
                                      .one_run = from == to,
                                      .measure = question_measure(question),
                                      .wanted = question->tables | KEY(BY_TAG)};
    struct side *before = &difference->before, *after = &difference->after;
    int64_t first = from == to && question->from == SEQ_DEFAULT ? 0 : question->from;
    if (!side_open(before, from, first, question->from_label, failure) ||
        !side_open(after, to, question->to, question->to_label, failure)) {
        scene_free(&before->scene);
        *difference = (struct difference){0};
        return false;
    }
    after->scene.parts_left =
        merged && (!question->for_people || after->scene.count[PRESENCE_RUNNING]);
    before->scene.parts_left =
        from == to ? after->scene.parts_left
                   : merged && (!question->for_people || before->scene.count[PRESENCE_RUNNING]);
    from->keeps_cited = to->keeps_cited = difference->wanted & KEY(BY_STACK);

    struct pass pass = {.difference = difference, .merged = merged};
    if (from == to) {
        compare_snapshots(&pass, to);
    } else {
        compare_runs(&pass);
    }
    limits_merge(&difference->limits, &from->limits);
    limits_merge(&difference->limits, &to->limits);
    difference->change = after->scene.heap;
    counts_add(&difference->change, &before->scene.heap, -1);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        table_drop_empty(&difference->tables[by]);
        table_order(&difference->tables[by], difference->measure, question->by_name);
    }
    return true;
}

bool difference_merge(struct difference *difference, struct subject *from, struct subject *to,
                      const struct question *question, struct failure *failure) {
    return compare(difference, from, to, question, true, failure);
}

bool difference_make(struct difference *difference, struct profile *from, struct profile *to,
                     const struct question *question, struct failure *failure) {
    struct subject first = subject_of(from), second = subject_of(to);
    bool good =
        compare(difference, from == to ? &second : &first, &second, question, false, failure);
    if (good) {
        difference->from = moment_in(&difference->before);
        difference->to = moment_in(&difference->after);
        difference->before.subject = difference->after.subject = NULL;
    }
    subject_leave(&first);
    subject_leave(&second);
    return good;
}

bool difference_of_leads(struct difference *difference, struct subject *from, struct subject *to,
                         const struct question *question, struct failure *failure) {
    struct question own = *question;
    if (from == to) {
        /* No one process need have run from the first snapshot to the second. */
        if (!subject_prefer(to, own.from, own.from_label, own.to, own.to_label)) {
            own.from = 0;
            own.from_label = NULL;
        }
    } else {
        subject_prefer(from, 0, NULL, own.from, own.from_label);
        subject_prefer(to, 0, NULL, own.to, own.to_label);
    }
    return difference_make(difference, from->profile, to->profile, &own, failure);
}

static int by_change(const void *left, const void *right, void *measure) {
    const struct shift *a = left, *b = right;
    enum counter counter = *(const enum counter *)measure;
    return ORDER(magnitude(b->change.of[counter]), magnitude(a->change.of[counter]))
               ?: ORDER(a->member, b->member);
}

void difference_rank_shifts(struct difference *difference) {
    if (difference->shifts.count)
        qsort_r(difference->shifts.rows, difference->shifts.count, sizeof(struct shift), by_change,
                &difference->measure);
}

const struct limits *difference_limits(struct difference *difference) {
    const struct side *sides[] = {&difference->before, &difference->after};
    struct profile *leads[] = {difference->from.profile, difference->to.profile};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        limits_add_late(&difference->limits, leads[i]);
        if (sides[i]->subject)
            array_each (member, &sides[i]->subject->members)
                limits_add_late(&difference->limits, member->profile);
    }
    return &difference->limits;
}

void difference_free(struct difference *difference) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&difference->tables[i]);
    scene_free(&difference->before.scene);
    scene_free(&difference->after.scene);
    footprint_change_free(&difference->footprint);
    free(difference->shifts.rows);
    timing_free(&difference->timing);
    free(difference->limits.rows);
}
