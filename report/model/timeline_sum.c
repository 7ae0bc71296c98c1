#include "report/model/timeline_sum.h"

/* The run is cut into this many parts. Each keeps its highest point and its last. */
enum { PARTS = 256 };

/* Series 0 is the mapped bytes, and the tags follow. */
struct timeline_change {
    int64_t time_us, bytes;
    uint32_t series;
    bool at_end; /* of its process */
};

static void add_change(struct timeline_sum *sum, struct timeline_change change) {
    *array_add(&sum->changes) = change;
}

void timeline_sum_add(struct timeline_sum *sum, const struct timeline *timeline,
                      int64_t start_unix_us, bool ended, int64_t mapped_elsewhere) {
    const struct timeline_point *points = timeline->points.rows;
    size_t count = timeline->points.count;
    int64_t start_us = sane_figure(start_unix_us);
    for (size_t tag = 0; tag <= timeline->tags.count; tag++) {
        const struct timeline_series *series = tag ? &timeline->tags.rows[tag - 1] : NULL;
        uint32_t number = 0;
        if (series) {
            *array_keyed(&sum->tags, &sum->tag_index, (uintptr_t)series->name) = series->name;
            number = map_number(&sum->tag_index, (uintptr_t)series->name) + 1;
        }
        int64_t held = 0, time_us = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t bytes = series ? series->live_bytes[i]
                                   : sane_figure(points[i].mapped_bytes - mapped_elsewhere);
            time_us = start_us + points[i].time_us;
            if (bytes != held || (!series && (i == 0 || i + 1 == count)))
                add_change(sum, (struct timeline_change){time_us, bytes - held, number, false});
            held = bytes;
        }
        if (ended && held)
            add_change(sum, (struct timeline_change){time_us + 1, -held, number, true});
    }
}

static int by_time(const void *a, const void *b) {
    const struct timeline_change *left = a, *right = b;
    return ORDER(left->time_us, right->time_us);
}

typedef ARRAY(int64_t) times;

static void add_time(times *kept, int64_t time_us) {
    if (!kept->count || kept->rows[kept->count - 1] < time_us) *array_add(kept) = time_us;
}

static times times_to_keep(const struct timeline_sum *sum) {
    const struct timeline_change *first = sum->changes.rows, *end = first + sum->changes.count;
    int64_t part_us = (end[-1].time_us - first->time_us) / PARTS + 1;
    times kept = {0};
    add_time(&kept, first->time_us);
    int64_t heap = 0, highest = -1, highest_us = 0;
    for (const struct timeline_change *at = first; at < end; at++) {
        if (at->series) heap = wrapping_add(heap, at->bytes, 1);
        if (at + 1 < end && at[1].time_us == at->time_us) continue;
        if (heap > highest) highest_us = at->time_us;
        if (heap > highest) highest = heap;
        int64_t part = (at->time_us - first->time_us) / part_us;
        if (at + 1 < end && (at[1].time_us - first->time_us) / part_us == part) continue;
        add_time(&kept, highest_us);
        add_time(&kept, at->time_us);
        highest = -1;
    }
    return kept;
}

static void fill_points(struct timeline *timeline, const struct timeline_sum *sum) {
    times kept = times_to_keep(sum);
    array_each (name, &sum->tags)
        *array_add(&timeline->tags) =
            (struct timeline_series){*name, xcalloc(kept.count, sizeof(int64_t))};
    int64_t *held = xcalloc(sum->tags.count + 1, sizeof *held);
    const struct timeline_change *at = sum->changes.rows, *end = at + sum->changes.count;
    for (size_t i = 0; i < kept.count; i++) {
        for (; at < end && at->time_us <= kept.rows[i]; at++)
            held[at->series] = wrapping_add(held[at->series], at->bytes, 1);
        struct timeline_point point = {.time_us = kept.rows[i] - kept.rows[0],
                                       .rss_bytes = UNKNOWN_BYTES,
                                       .mapped_bytes = sane_figure(held[0]),
                                       .seq = -1};
        for (size_t tag = 0; tag < sum->tags.count; tag++) {
            int64_t total = sane_figure(point.live_bytes + sane_figure(held[tag + 1]));
            timeline->tags.rows[tag].live_bytes[i] = total - point.live_bytes;
            point.live_bytes = total;
        }
        *array_add(&timeline->points) = point;
    }
    free(held);
    free(kept.rows);
}

struct timeline timeline_sum_close(struct timeline_sum *sum) {
    struct timeline timeline = {0};
    array_sort(&sum->changes, by_time);
    /* The picture ends with the last figures that any process had, and not with nothing. */
    while (sum->changes.count && sum->changes.rows[sum->changes.count - 1].at_end)
        sum->changes.count--;
    if (sum->changes.count) fill_points(&timeline, sum);
    timeline_sort_tags(&timeline);
    free(sum->changes.rows);
    free(sum->tags.rows);
    map_free(&sum->tag_index);
    return timeline;
}
