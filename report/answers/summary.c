#include "report/answers/summary.h"

#include "report/answers/limits.h"
#include "report/answers/readings.h"
#include "tagger/format/time.h"

/* What is added up while the processes pass. */
struct pass {
    const struct question *question;
    struct map counted; /* the pids whose heaps are in the total so far */
    struct pool_limits limits;
    struct timing_sum timing;
    struct memory_sum *memory;
};

/* Someone who took snapshots wants to know what grew between them, and not that the program freed
 * it all on the way out. */
static void find_change(struct summary *summary) {
    struct profile *profile = summary->moment.profile;
    const struct snapshot *start = profile->trace.snapshots.rows;
    const struct snapshot *last = summary->moment.snapshot;
    bool closing = snapshot_is_closing(last) && !snapshot_is(last, "detach");
    bool took_several = last - start - closing >= 2;
    struct question span = {.from = start[took_several].seq,
                            .to = (last - (took_several && closing))->seq};
    summary->has_change =
        difference_make(&summary->change, profile, profile, &span, &(struct failure){0});
    if (!span.from && span.to == last->seq)
        summary->change.frames = summary->timing.frames.whole.count;
}

/* Of several processes: from the first label that was taken to the last before the scene. */
static void find_change_of_many(struct summary *summary) {
    const struct stop *first = NULL, *last = NULL;
    array_each (member, &summary->subject->members) {
        const struct stop *until = scene_role(&summary->scene, summary->subject, member)->stop;
        for (const struct stop *stop = member->stops.rows; until && stop <= until; stop++) {
            if (!stop->taken || !stop->label) continue;
            if (!first || stop->unix_us < first->unix_us) first = stop;
            if (!last || stop->unix_us > last->unix_us) last = stop;
        }
    }
    if (!first || first->label == last->label) return;
    struct question span = {
        .from_label = first->label, .to_label = last->label, .for_people = true};
    struct difference *change = &summary->change;
    summary->has_change =
        difference_merge(change, summary->subject, summary->subject, &span, &(struct failure){0}) &&
        !change->before.scene.count[PRESENCE_UNSEEN] && !change->after.scene.count[PRESENCE_UNSEEN];
}

/* Most programs have freed nearly everything by the time they end, and what is left says little. */
static bool peak_says_more(const struct summary *summary, const struct subject *subject) {
    const struct scene *scene = &summary->scene;
    if (scene->count[PRESENCE_RUNNING]) return false;
    array_each (member, &subject->members)
        if (member->profile == subject->profile && member->fate != FATE_EXITED &&
            member->fate != FATE_EXECED)
            return false;
    return scene->heap.live_bytes < scene->heap.at_peak_bytes / 2;
}

/* What a child inherited is its parent's, and is counted there for as long as the parent is. */
static void note_inheritance(struct summary *summary, struct pass *pass,
                             const struct moment *moment) {
    if (moment->emptied) return;
    const struct trace_header *header = &moment->profile->trace.header;
    const struct inheritance *own = &moment->snapshot->inherited;
    *map_slot(&pass->counted, (uint64_t)header->pid) = 1;
    if (!own->known || map_get(&pass->counted, (uint64_t)header->ppid) ||
        (summary->inheritance.known && own->live_bytes <= summary->inheritance.live_bytes))
        return;
    summary->inheritance =
        (struct inheritance){.known = true, .bytes = own->bytes, .live_bytes = own->live_bytes};
    table_free(&summary->inherited);
    array_each (tag, &own->tags) {
        struct row row = {.key = (uintptr_t)tag->name, .name = tag->name, .counts = tag->counts};
        if (row.counts.live_bytes) table_add(&summary->inherited, &row, 1);
    }
    table_sort(&summary->inherited, COUNTER_LIVE_BYTES);
}

/* One process's own timing has more than a sum: its record numbers and its threads. */
static bool is_summed(const struct scene *scene) {
    return scene->processes > 1 || (scene->parts_left && scene->count[PRESENCE_ENDED]);
}

static void add_process(struct summary *summary, struct pass *pass, struct moment *moment) {
    bool alone = summary->scene.processes == 1;
    enum thread_match threads = !alone                       ? THREADS_BY_NAME
                                : pass->question->for_people ? THREADS_FOLDED
                                                             : THREADS_APART;
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        if (summary->wanted & KEY(by))
            query_add(&summary->tables[by], &(struct query){.keys = KEY(by), .threads = threads},
                      moment, 1);
    note_inheritance(summary, pass, moment);

    struct limits own = {0};
    answer_limits(&own, moment, OF_EVERYTHING);
    if (pass->question->of_time) time_asked_limits(&own, moment);
    pool_limits_add(&pass->limits, moment, &own);
    if (is_summed(&summary->scene))
        timing_sum_add(&pass->timing, &moment->profile->trace, NULL, moment->snapshot,
                       sight_of_names(&own));
    else
        summary->timing = timing_within(moment, &own);
    free(own.rows);
}

/* Gives the length of the process's slowest, or -1 if it has none. */
static int64_t add_worst(struct records *all, struct profile *profile, const char *kind) {
    const struct trace *trace = &profile->trace;
    struct records own = records_named(profile, records_worst(trace, kind));
    int64_t length_us = own.count ? own.rows->length_us : -1;
    records_gather(all, own, &trace->header);
    records_keep_slowest(all, WORST_KEPT);
    return length_us;
}

/* `length_us` is of the process's slowest request, which is parsed again only if it is kept. */
static void add_programs_worst(struct records *all, struct profile *profile, int64_t length_us) {
    const struct trace *trace = &profile->trace;
    array_each (record, all) {
        if (record->program != trace->header.program) continue;
        if (record->length_us >= length_us) return;
        struct record displaced = *record;
        *record = all->rows[all->count - 1];
        all->rows[all->count - 1] = displaced;
        records_keep(all, all->count - 1);
        break;
    }
    struct records own = records_worst(trace, "request");
    records_keep(&own, 1);
    records_gather(all, records_named(profile, own), &trace->header);
    records_keep_slowest(all, SIZE_MAX);
}

static void add_standing(struct summary *summary, const struct member *member,
                         const struct moment *moment) {
    const struct role *role = scene_role(&summary->scene, summary->subject, member);
    struct timing timing = timing_at(&member->profile->trace, moment->snapshot);
    const struct spread *records =
        timing.requests.whole.count ? &timing.requests.elapsed : &timing.frames.whole;
    struct standing standing = {.member = member,
                                .heap = moment->heap,
                                .ended = role->presence == PRESENCE_ENDED,
                                .records = records->count,
                                .p99_us = records->p99_us};
    standing.heap.at_peak_bytes = role->stop->peak_bytes;
    *array_add(&summary->standings) = standing;
    if (standing.records && summary->scene.seq == SEQ_DEFAULT) {
        add_worst(&summary->worst_frames, member->profile, "frame");
        int64_t length_us = add_worst(&summary->worst_requests, member->profile, "request");
        if (length_us >= 0)
            add_programs_worst(&summary->worst_of_programs, member->profile, length_us);
    }
    timing_free(&timing);
}

static void find_slow(struct summary *summary) {
    struct standing *slowest = NULL;
    array_each (standing, &summary->standings)
        if (standing->records && (!slowest || standing->p99_us > slowest->p99_us))
            slowest = standing;
    if (!slowest) return;
    size_t others = 0, faster = 0;
    array_each (standing, &summary->standings) {
        if (!standing->records || standing == slowest) continue;
        others++;
        faster += standing->p99_us < slowest->p99_us / 2;
    }
    slowest->slow = faster && 2 * faster >= others;
}

static bool add_up(struct summary *summary, struct subject *subject,
                   const struct question *question, bool merged, struct failure *failure) {
    struct scene *scene = &summary->scene;
    if (!scene_open(scene, subject, question->to, question->to_label, failure)) return false;
    scene->parts_left = merged && (!question->for_people || scene->count[PRESENCE_RUNNING]);
    subject->keeps_cited = summary->wanted & KEY(BY_STACK);
    summary->moment = moment_at(subject->profile, trace_last(&subject->profile->trace));

    struct pass pass = {.question = question, .memory = memory_sum_open(question->last_us)};
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        struct moment moment, spare;
        if (!scene_take(scene, subject, member, &moment)) continue;
        memory_sum_add(pass.memory, scene_resident(scene, subject, member, &moment, &spare));
        moment_free(&spare);
        add_process(summary, &pass, &moment);
        moment_free(&moment);
        if (merged) add_standing(summary, member, &moment);
        member->kept |= scene->processes == 1;
        if (member->profile == subject->profile || scene->processes == 1)
            summary->moment = moment_at(member->profile, moment.snapshot);
    }
    map_free(&pass.counted);
    scene_close(scene);
    summary->memory = memory_sum_close(pass.memory);
    find_slow(summary);
    limits_merge(&summary->limits, &subject->limits);
    pool_limits_finish(&pass.limits, scene, &summary->limits);
    if (is_summed(scene)) summary->timing = timing_sum_end(&pass.timing, &summary->limits);
    if (!scene->parts_left)
        array_each (entry, &summary->timing.entries)
            entry->live_bytes = saturating_add(entry->live_bytes, entry->left_bytes);

    summary->mostly_freed = question->for_people && !question->at_peak && !question->sorted &&
                            peak_says_more(summary, subject);
    summary->measure = summary->mostly_freed ? COUNTER_AT_PEAK_BYTES : question_measure(question);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        table_order(&summary->tables[by], summary->measure, question->by_name);
    table_sort(&summary->subject->tags, summary->measure);
    if (scene->processes == 1)
        find_change(summary);
    else if (question->for_people && !subject->keeps_cited)
        find_change_of_many(summary);
    return true;
}

static void begin(struct summary *summary, struct subject *subject,
                  const struct question *question) {
    subject_prefer(subject, 0, NULL, question->to, question->to_label);
    *summary = (struct summary){
        .subject = subject, .at_peak = question->at_peak, .wanted = question->tables | KEY(BY_TAG)};
}

bool summary_make(struct summary *summary, struct subject *subject, const struct question *question,
                  struct failure *failure) {
    begin(summary, subject, question);
    struct subject lead = subject_of(subject->profile);
    bool good = add_up(summary, &lead, question, false, failure);
    subject_leave(&lead);
    return good;
}

bool summary_merge(struct summary *summary, struct subject *subject,
                   const struct question *question, struct failure *failure) {
    begin(summary, subject, question);
    return add_up(summary, subject, question, true, failure);
}

const struct limits *summary_limits(struct summary *summary) {
    limits_add_late(&summary->limits, summary->moment.profile);
    if (summary->scene.processes > 1)
        array_each (member, &summary->subject->members)
            limits_add_late(&summary->limits, member->profile);
    return &summary->limits;
}

void summary_free(struct summary *summary) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&summary->tables[i]);
    table_free(&summary->inherited);
    scene_free(&summary->scene);
    difference_free(&summary->change);
    memory_free(&summary->memory);
    timing_free(&summary->timing);
    records_free(&summary->worst_frames);
    records_free(&summary->worst_requests);
    records_free(&summary->worst_of_programs);
    free(summary->standings.rows);
    free(summary->limits.rows);
}
