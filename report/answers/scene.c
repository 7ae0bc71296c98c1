#include "report/answers/scene.h"

#include "report/model/timeline.h"

static const struct stop *last_stop(const struct member *member) {
    return &member->stops.rows[member->stops.count - 1];
}

static int64_t start_of(const struct member *member) {
    return member->stops.rows[0].unix_us;
}

/* The process whose snapshot says when the scene is. For a number it is the first to have started,
 * since a later one has missed rounds; for a label, the first to have taken it. */
static const struct member *find_anchor(const struct subject *subject, int64_t seq,
                                        const char *label) {
    const struct member *anchor = NULL;
    const struct stop *best = NULL;
    array_each (member, &subject->members) {
        const struct stop *stop = member->selected ? member_stop(member, seq, label) : NULL;
        if (!stop) continue;
        if (!best || (ORDER(best->taken, stop->taken)
                          ?: label ? ORDER(stop->unix_us, best->unix_us)
                                   : ORDER(start_of(member), start_of(anchor))) < 0) {
            anchor = member;
            best = stop;
        }
    }
    return anchor;
}

static struct role role_at(const struct member *member, const struct stop *stop) {
    bool ended = stop == last_stop(member) && !stop->taken && !fate_is_alive(member->fate);
    return (struct role){ended ? PRESENCE_ENDED : PRESENCE_RUNNING, stop, false};
}

static struct role role_at_end(const struct member *member) {
    return (struct role){fate_is_alive(member->fate) ? PRESENCE_RUNNING : PRESENCE_ENDED,
                         last_stop(member), false};
}

/* The number that a process has for the anchor's snapshot, having missed the rounds before it
 * started; or 0 if that can't be known. */
static int64_t number_beside(const struct member *member, const struct member *anchor,
                             int64_t seq) {
    if (member->own_numbers || anchor->own_numbers) return 0;
    const struct stop *missed = anchor->stops.rows;
    array_each (round, &anchor->stops)
        if (round->taken && round->unix_us < start_of(member)) missed = round;
    bool in_gap = anchor->thinned && missed < last_stop(anchor) && missed[1].seq > missed->seq + 1;
    return in_gap ? 0 : seq - missed->seq;
}

/* Of a process that is not the anchor, when the anchor took the snapshot `when`. */
static struct role role_beside(const struct member *member, const struct member *anchor,
                               const struct stop *when, const char *label) {
    int64_t seq = number_beside(member, anchor, when->seq);
    const struct stop *stop = label || seq > 0 ? member_stop(member, seq, label) : NULL;
    if (stop && stop->taken) return role_at(member, stop);
    if (start_of(member) > when->unix_us) return (struct role){0};
    int64_t end_us = last_stop(member)->unix_us;
    if (member->fate != FATE_RUNNING && (end_us <= when->unix_us || end_us == INT64_MAX))
        return role_at_end(member);
    return (struct role){.presence = PRESENCE_UNSEEN};
}

/* Falls come before rises of the same time. */
static int by_time(const void *left, const void *right) {
    const struct rise *a = left, *b = right;
    return ORDER(a->unix_us, b->unix_us) ?: ORDER(a->bytes, b->bytes);
}

/* The highest that the rises add up to, and when. They are forgotten. */
static struct rise highest_sum(struct scene *scene) {
    array_sort(&scene->rises, by_time);
    struct rise highest = {0};
    int64_t sum = 0;
    array_each (rise, &scene->rises) {
        sum = wrapping_add(sum, rise->bytes, 1);
        if (sum > highest.bytes) highest = (struct rise){rise->unix_us, sum};
    }
    scene->rises.count = 0;
    return highest;
}

static int64_t end_of(const struct member *member, const struct role *role) {
    if (role->presence == PRESENCE_RUNNING) return INT64_MAX;
    return role->stop->unix_us > start_of(member) ? role->stop->unix_us : start_of(member) + 1;
}

static void bound_peak(struct scene *scene, const struct subject *subject) {
    for (size_t i = 0; i < subject->members.count; i++) {
        const struct member *member = &subject->members.rows[i];
        const struct role *role = &scene->roles[i];
        if (!role->stop) continue;
        int64_t most = member->header.pruned && role->stop->seq ? member->header.peaks_bytes
                                                                : role->stop->peak_bytes;
        *array_add(&scene->rises) = (struct rise){start_of(member), most};
        *array_add(&scene->rises) = (struct rise){end_of(member, role), -most};
    }
    struct rise highest = highest_sum(scene);
    scene->peak_most_bytes = highest.bytes;
    for (size_t i = 0; i < subject->members.count; i++) {
        const struct member *member = &subject->members.rows[i];
        struct role *role = &scene->roles[i];
        role->at_peak =
            scene->processes == 1 || (role->stop && start_of(member) <= highest.unix_us &&
                                      highest.unix_us < end_of(member, role));
    }
}

static bool explain_absence(const struct subject *subject, int64_t seq, const char *label,
                            struct failure *failure) {
    if (subject->selected == 1) return find_labelled(&subject->profile->trace, seq, label, failure);
    const char *why = "";
    struct nearest nearest = {.wanted = label};
    array_each (member, &subject->members) {
        if (member->header.pruned && !*why) why = "; those of pruned processes are gone";
        if (member->thinned && (label || seq < last_stop(member)->seq)) why = may_be_thinned;
        array_each (stop, &member->stops) nearest_consider(&nearest, stop->label);
    }
    if (label)
        return fail(failure, "%s: no process has a snapshot labelled `%s`%s%s", subject->folder,
                    label, why, nearest_text(&nearest));
    return fail(failure, "%s: no process has a snapshot %lld%s", subject->folder, (long long)seq,
                why);
}

static void note_unseen(struct scene *scene, const struct member *member) {
    scene->unseen_totals += member->header.pruned != 0;
    if (!member->thinned || member->heap.live_bytes < scene->thinned.bytes) return;
    struct nearest nearest = {.wanted = scene->label};
    array_each (stop, &member->stops) nearest_consider(&nearest, stop->label);
    scene->thinned.bytes = member->heap.live_bytes;
    scene->thinned.hint = name_printf("; the trace of pid %lld was thinned%s",
                                      (long long)member->header.pid, nearest_text(&nearest));
}

bool scene_open(struct scene *scene, const struct subject *subject, int64_t seq, const char *label,
                struct failure *failure) {
    const struct member *anchor = find_anchor(subject, seq, label);
    if (!anchor) {
        explain_absence(subject, seq, label, failure);
        return false;
    }
    const struct stop *when = member_stop(anchor, seq, label);
    bool at_end = !label && (seq == SEQ_DEFAULT || (seq && !when->taken));
    *scene = (struct scene){.roles = xcalloc(subject->members.count, sizeof *scene->roles),
                            .seq = at_end ? SEQ_DEFAULT : when->seq,
                            .label = at_end ? NULL : when->label,
                            .by_label = label != NULL,
                            .parts_left = true};
    struct map seen = {0};
    for (size_t i = 0; i < subject->members.count; i++) {
        const struct member *member = &subject->members.rows[i];
        struct role *role = &scene->roles[i];
        if (!member->selected) continue;
        if (at_end)
            *role = role_at_end(member);
        else if (member == anchor)
            *role = role_at(member, when);
        else if (when->seq)
            *role = role_beside(member, anchor, when, scene->label);
        scene->count[role->presence]++;
        if (role->presence == PRESENCE_UNSEEN) note_unseen(scene, member);
        if (!role->stop) continue;
        scene->processes++;
        scene->pids += !(*map_slot(&seen, (uint64_t)member->header.pid))++ || member->header.forked;
        if (member->header.pruned) scene->pids += (size_t)member->header.pruned - 1;
    }
    map_free(&seen);
    bound_peak(scene, subject);
    return true;
}

const struct role *scene_role(const struct scene *scene, const struct subject *subject,
                              const struct member *member) {
    return &scene->roles[member - subject->members.rows];
}

/* Between two points of its timeline, a process is taken to hold the less of the two. */
static void add_rises(struct scene *scene, const struct member *member, const struct role *role) {
    struct timeline timeline = timeline_of(&member->profile->trace);
    int64_t held = 0, until = role->stop->unix_us;
    for (size_t i = 0; i < timeline.points.count; i++) {
        const struct timeline_point *point = &timeline.points.rows[i];
        int64_t unix_us = start_of(member) + point->time_us, bytes = 0;
        if (i + 1 < timeline.points.count && unix_us < until)
            bytes =
                point[1].live_bytes < point->live_bytes ? point[1].live_bytes : point->live_bytes;
        if (bytes != held) *array_add(&scene->rises) = (struct rise){unix_us, bytes - held};
        held = bytes;
    }
    timeline_free(&timeline);
}

bool scene_take(struct scene *scene, const struct subject *subject, const struct member *member,
                struct moment *moment) {
    const struct role *role = scene_role(scene, subject, member);
    const struct trace *trace = &member->profile->trace;
    const struct snapshot *snapshot = role->stop ? trace_snapshot(trace, role->stop->seq) : NULL;
    if (!snapshot) return false;
    *moment = moment_at(member->profile, snapshot);
    int64_t largest = scene->heap.at_peak_bytes;
    if (scene->processes == 1 || moment->heap.at_peak_bytes > largest)
        largest = moment->heap.at_peak_bytes;
    if (scene->parts_left && role->presence == PRESENCE_ENDED) moment_empty(moment);
    if (!role->at_peak) moment_leave_peak(moment);
    counts_add(&scene->heap, &moment->heap, 1);
    scene->heap.at_peak_bytes = largest;
    if (trace->header.sample_bytes > scene->sample_bytes)
        scene->sample_bytes = trace->header.sample_bytes;
    if (scene->processes > 1 && snapshot->seq) add_rises(scene, member, role);
    return true;
}

struct moment *scene_resident(const struct scene *scene, const struct subject *subject,
                              const struct member *member, struct moment *moment,
                              struct moment *spare) {
    *spare = (struct moment){0};
    if (!moment || moment->emptied || scene->processes == 1 ||
        scene_role(scene, subject, member)->presence != PRESENCE_ENDED)
        return moment;
    *spare = moment_at(moment->profile, moment->snapshot);
    moment_empty(spare);
    return spare;
}

void scene_close(struct scene *scene) {
    if (scene->processes < 2) return;
    int64_t *peak = &scene->heap.at_peak_bytes, seen = highest_sum(scene).bytes;
    if (seen > *peak) *peak = seen;
    if (!scene_has_ended(scene) && scene->heap.live_bytes > *peak) *peak = scene->heap.live_bytes;
    if (*peak > scene->peak_most_bytes) *peak = scene->peak_most_bytes;
}

const char *scenes_omit(const struct subject *subject, const struct scene *one,
                        const struct scene *other) {
    size_t count = 0;
    int64_t bytes = 0;
    for (size_t i = 0; subject && i < subject->members.count; i++) {
        const struct member *member = &subject->members.rows[i];
        if (member->header.pruned || (one->roles[i].presence != PRESENCE_UNSEEN &&
                                      other->roles[i].presence != PRESENCE_UNSEEN))
            continue;
        count++;
        bytes = saturating_add(bytes, member->heap.live_bytes);
    }
    bool pruned = one->unseen_totals || other->unseen_totals;
    if (!count) return pruned ? " (leaving out pruned processes)" : "";
    return name_printf(" (leaving out %s that last held %s%s)", format_processes(count),
                       format_bytes(bytes, false), pruned ? ", and pruned ones" : "");
}

void scene_limits(struct limits *limits, const struct scene *scene) {
    size_t unseen = scene->count[PRESENCE_UNSEEN] - scene->unseen_totals;
    if (unseen)
        limits_add(limits, LIMIT_PROCESSES_UNSEEN, "left out: %zu running %s with no snapshot %s%s",
                   unseen, unseen == 1 ? "process" : "processes",
                   scene->label ? name_printf("`%s`", scene->label)
                                : name_printf("%lld", (long long)scene->seq),
                   scene->thinned.hint ?: "");
    if (scene->unseen_totals)
        limits_add(limits, LIMIT_PROCESSES_UNSEEN,
                   "left out: pruned processes, whose snapshots are gone, so a worker that took "
                   "the place of one looks like growth");
    if (scene->processes > 1 && format_bytes(scene->heap.at_peak_bytes, false) !=
                                    format_bytes(scene->peak_most_bytes, false))
        limits_add(limits, LIMIT_PEAK_OF_MANY,
                   "the peak of several processes is a range; rows have each process at its own "
                   "peak");
}

void scene_free(struct scene *scene) {
    free(scene->roles);
    free(scene->rises.rows);
}
