#include "report/answers/steps.h"

enum { ROUNDS_MAX = 64 };

static bool is_described(const struct scene *scene, const struct scene *described) {
    return scene->label ? scene->label == described->label
                        : !described->label && scene->seq == described->seq;
}

/* A round that some process lacks is no step, since what it holds would seem to come and go. */
static void add_scene(struct shares *shares, struct scenes *all, const struct summary *summary,
                      int64_t seq, const char *label, int64_t time_us) {
    struct scene scene;
    if (!scene_open(&scene, summary->subject, seq, label, &(struct failure){0})) return;
    bool described = is_described(&scene, &summary->scene);
    if (scene.count[PRESENCE_UNSEEN] && !described) return scene_free(&scene);
    if (described) shares->described = all->count;
    scene.parts_left = summary->scene.parts_left;
    const char *reason = label || seq > 0                ? "snapshot"
                         : !seq                          ? "start"
                         : scene.count[PRESENCE_RUNNING] ? "ledger"
                                                         : "end";
    *array_add(&shares->steps) = (struct share_step){
        .seq = (int64_t)all->count, .reason = reason, .label = scene.label, .time_us = time_us};
    *array_add(all) = scene;
}

/* A snapshot that some process took, which may stand for a round. */
struct mark {
    int64_t unix_us, seq;
    const char *label;
};

static int by_time(const void *a, const void *b) {
    return ORDER(((const struct mark *)a)->unix_us, ((const struct mark *)b)->unix_us);
}

struct scenes steps_of_many(struct shares *shares, const struct summary *summary) {
    ARRAY(struct mark) rounds = {0};
    struct map known = {0};
    int64_t start_us = INT64_MAX;
    array_each (member, &summary->subject->members) {
        if (member->stops.rows[0].unix_us < start_us) start_us = member->stops.rows[0].unix_us;
        array_each (stop, &member->stops) {
            uint64_t key = stop->label ? key_join(0, (uintptr_t)stop->label) : (uint64_t)stop->seq;
            if (stop->taken && !(*map_slot(&known, key))++)
                *array_add(&rounds) = (struct mark){stop->unix_us, stop->seq, stop->label};
        }
    }
    array_sort(&rounds, by_time);

    struct scenes all = {0};
    add_scene(shares, &all, summary, 0, NULL, 0);
    for (size_t i = 0; i < rounds.count; i++) {
        const struct mark *round = &rounds.rows[i];
        if (rounds.count - i <= ROUNDS_MAX ||
            is_described(&(struct scene){.seq = round->seq, .label = round->label},
                         &summary->scene))
            add_scene(shares, &all, summary, round->seq, round->label,
                      round->unix_us == INT64_MAX ? -1 : round->unix_us - start_us);
    }
    add_scene(shares, &all, summary, SEQ_DEFAULT, NULL, -1);
    free(rounds.rows);
    map_free(&known);
    return all;
}
