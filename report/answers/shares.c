#include "report/answers/shares.h"

#include "report/answers/steps.h"
#include "report/base/progress.h"

/* A cell as it was last seen. */
struct holding {
    uint32_t share;
    int64_t bytes;
    const struct snapshot *seen;
};

struct history {
    struct grouper grouper;
    ARRAY(struct holding) holdings;
    struct map by_cell;
    int64_t total, rest; /* the cells' live bytes, and what they lack of the snapshot's */
    uint32_t rest_share;
    uint32_t step; /* that changes go to */
};

static void add_change(struct shares *shares, const struct history *history, uint32_t share,
                       int64_t bytes) {
    if (!bytes) return;
    *array_add(&shares->changes) = (struct share_change){share, history->step, bytes};
}

static void hold(struct shares *shares, struct history *history, struct holding *holding,
                 struct holding now) {
    history->total = wrapping_add(wrapping_add(history->total, holding->bytes, -1), now.bytes, 1);
    if (holding->share != now.share) {
        add_change(shares, history, holding->share, wrapping_add(0, holding->bytes, -1));
        holding->bytes = 0;
    }
    add_change(shares, history, now.share, wrapping_add(now.bytes, holding->bytes, -1));
    *holding = now;
}

/* The cell's share, which is added with no counts if the moment had none of it. */
static uint32_t share_of(struct shares *shares, struct grouper *grouper, struct cell cell) {
    cell.counts = (struct counts){0};
    const struct row *share = grouper_add(grouper, &shares->table, &cell, 1);
    return (uint32_t)(share - shares->table.rows);
}

/* A snapshot that amends the one before it needs only its own rows read. */
static void follow(struct shares *shares, struct history *history, const struct snapshot *snapshot,
                   bool amends_previous) {
    struct grouper *grouper = &history->grouper;
    struct profile *profile = grouper->profile;
    struct snapshot source = *snapshot;
    if (amends_previous) source.base = -1;
    struct cells cells = {0};
    cells_load(&cells, &profile->trace, &profile->stacks, &source, &profile->limits);
    array_each (cell, &cells)
        hold(shares, history, array_keyed(&history->holdings, &history->by_cell, cell->id),
             (struct holding){share_of(shares, grouper, *cell), cell->counts.live_bytes, snapshot});
    free(cells.rows);
    if (!amends_previous)
        array_each (holding, &history->holdings)
            if (holding->seen != snapshot)
                hold(shares, history, holding, (struct holding){.share = holding->share});

    int64_t rest = wrapping_add(snapshot->heap.live_bytes, history->total, -1);
    if (rest == history->rest) return;
    const struct row *share =
        grouper_add_rest(grouper, &shares->table, snapshot, (struct counts){0}, 1);
    history->rest_share = (uint32_t)(share - shares->table.rows);
    add_change(shares, history, history->rest_share, wrapping_add(rest, history->rest, -1));
    history->rest = rest;
}

/* Follows the snapshots from `*next` up to `last`, whose changes all go to the history's step. */
static void follow_to(struct shares *shares, struct history *history, const struct snapshot **next,
                      const struct snapshot *last) {
    const struct snapshot *first = history->grouper.profile->trace.snapshots.rows;
    for (; *next <= last; ++*next) {
        const struct snapshot *snapshot = *next;
        threads_add(&history->grouper.threads, snapshot);
        follow(shares, history, snapshot, snapshot > first && snapshot->base == snapshot[-1].seq);
    }
}

static void let_go(struct shares *shares, struct history *history) {
    array_each (holding, &history->holdings)
        hold(shares, history, holding, (struct holding){.share = holding->share});
    add_change(shares, history, history->rest_share, wrapping_add(0, history->rest, -1));
    history->rest = 0;
}

static struct history history_open(struct shares *shares, struct moment *moment,
                                   enum thread_match threads) {
    struct query query = {.keys = KEY(BY_TAG) | KEY(BY_THREAD) | KEY(BY_SITE) | KEY(BY_PATH),
                          .threads = threads,
                          .tree = &shares->tree};
    query_add(&shares->table, &query, moment, 1);
    moment_free(moment);
    return (struct history){.grouper = grouper_open(&query, moment)};
}

static void history_close(struct history *history) {
    grouper_close(&history->grouper);
    free(history->holdings.rows);
    map_free(&history->by_cell);
}

static void share_one(struct shares *shares, struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    struct history history = history_open(shares, moment, THREADS_FOLDED);
    for (const struct snapshot *next = trace->snapshots.rows; next <= trace_last(trace);) {
        progress_show("following snapshots", history.step, trace->snapshots.count);
        if (next == moment->snapshot) shares->described = history.step;
        *array_add(&shares->steps) =
            (struct share_step){.seq = next->seq,
                                .reason = next->reason,
                                .label = next->label,
                                .time_us = next->has_time ? next->time_us : -1};
        follow_to(shares, &history, &next, next);
        history.step++;
    }
    history_close(&history);
}

static void share_member(struct shares *shares, const struct scenes *all,
                         const struct subject *subject, const struct member *member) {
    struct scene *described = &all->rows[shares->described];
    const struct trace *trace = &member->profile->trace;
    if (scene_role(described, subject, member)->presence == PRESENCE_UNSEEN) return;
    struct moment moment;
    if (!scene_take(described, subject, member, &moment))
        moment = moment_at(member->profile, trace->snapshots.rows);
    struct history history = history_open(shares, &moment, THREADS_BY_NAME);
    const struct snapshot *next = trace->snapshots.rows;
    array_each (scene, all) {
        const struct role *role = scene_role(scene, subject, member);
        const struct snapshot *last = role->stop ? trace_snapshot(trace, role->stop->seq) : NULL;
        if (last) follow_to(shares, &history, &next, last);
        if (role->presence == PRESENCE_ENDED && scene->parts_left) let_go(shares, &history);
        history.step++;
    }
    history_close(&history);
}

static int by_step(const void *left, const void *right) {
    const struct share_change *a = left, *b = right;
    return ORDER(a->step, b->step) ?: ORDER(a->share, b->share);
}

/* Workers change the same shares, and the page needs only their sum. */
static void sum_changes(struct shares *shares) {
    array_sort(&shares->changes, by_step);
    struct share_change *rows = shares->changes.rows;
    size_t kept = 0;
    array_each (change, &shares->changes) {
        if (kept && by_step(&rows[kept - 1], change) == 0)
            rows[kept - 1].bytes = wrapping_add(rows[kept - 1].bytes, change->bytes, 1);
        else
            rows[kept++] = *change;
    }
    shares->changes.count = kept;
}

static void share_many(struct shares *shares, const struct summary *summary) {
    struct scenes all = steps_of_many(shares, summary);
    for (struct member *member = NULL; (member = subject_next(summary->subject, member));)
        share_member(shares, &all, summary->subject, member);
    array_each (scene, &all) scene_free(scene);
    free(all.rows);
    sum_changes(shares);
}

void shares_make(struct shares *shares, struct summary *summary) {
    *shares = (struct shares){0};
    array_reach(&shares->tree.branches, 1);
    if (summary->scene.processes > 1)
        share_many(shares, summary);
    else
        share_one(shares, &summary->moment);
    size_t at = 0;
    int64_t live_bytes = 0;
    for (size_t step = 0; step < shares->steps.count; step++) {
        for (; at < shares->changes.count && shares->changes.rows[at].step == step; at++)
            live_bytes = wrapping_add(live_bytes, shares->changes.rows[at].bytes, 1);
        shares->steps.rows[step].changes_end = at;
        shares->steps.rows[step].live_bytes = live_bytes;
    }
}

void shares_free(struct shares *shares) {
    table_free(&shares->table);
    call_tree_free(&shares->tree);
    free(shares->changes.rows);
    free(shares->steps.rows);
}
