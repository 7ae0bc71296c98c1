#include "report/text/screen.h"
#include "report/text/text.h"

enum { CHANGES_NAMED = 3, TAG_WIDTH = 60, LIMITS_SHOWN = 8 };

const char *describe_scene(const struct scene *scene) {
    if (scene->label && *scene->label)
        return name_printf("`%s`", printable_within(scene->label, TAG_WIDTH));
    if (scene->seq == SEQ_DEFAULT) return scene->count[PRESENCE_RUNNING] ? "now" : "the end";
    return scene->seq ? name_printf("snapshot %lld", (long long)scene->seq) : "the start";
}

static bool is_of_many(const struct difference *difference) {
    return difference->before.several || difference->after.several;
}

/* The headline is of sizes, whatever the rows are ranked by. */
static enum counter headline_measure(const struct difference *difference) {
    return difference->measure == COUNTER_AT_PEAK_BYTES ? COUNTER_AT_PEAK_BYTES
                                                        : COUNTER_LIVE_BYTES;
}

static const char *describe_span(const struct difference *difference) {
    const struct side *from = &difference->before, *to = &difference->after;
    const char *when = difference->measure != COUNTER_AT_PEAK_BYTES ? ""
                       : is_of_many(difference)                     ? " at the processes' own peaks"
                                                                    : " at the peak";
    if (difference->frames)
        return name_printf(" from frame 0 to %lld", (long long)difference->frames);
    if (!difference->one_run)
        return name_printf("%s from %s to %s", when,
                           printable(from->several ? from->path : lbasename(from->path)),
                           printable(to->several ? to->path : lbasename(to->path)));
    if (to->several || from->scene.by_label || to->scene.by_label)
        return name_printf("%s from %s to %s", when, describe_scene(&from->scene),
                           describe_scene(&to->scene));
    return name_printf("%s from snapshot %lld to %lld", when, (long long)from->seq,
                       (long long)to->seq);
}

void print_change_headline(const struct output *output, const struct difference *difference) {
    enum counter measure = headline_measure(difference);
    int64_t change = difference->change.of[measure];
    /* As in the rows, where each process is at its own peak. */
    if (measure == COUNTER_AT_PEAK_BYTES && is_of_many(difference))
        change = wrapping_add(difference->after.scene.peak_most_bytes,
                              difference->before.scene.peak_most_bytes, -1);
    bool sampled = difference->before.scene.sample_bytes || difference->after.scene.sample_bytes;
    bool left = measure == COUNTER_LIVE_BYTES &&
                (difference->after.several ? scene_has_ended(&difference->after.scene)
                                           : difference->to.profile->trace.header.pruned != 0);
    const char *what = left ? "what the processes left" : "heap";
    if (change)
        print_styled(output, STYLE_BOLD, "%s %s %s%s", what, change > 0 ? "grew" : "shrank",
                     sampled ? "about " : "", format_bytes(change, false) + (change < 0));
    else
        print_styled(output, STYLE_BOLD, "%s held its size", what);
    fputs(describe_span(difference), output->stream);
    const struct side *from = &difference->before, *to = &difference->after;
    if (difference->one_run)
        fputs(scenes_omit(to->subject, &from->scene, &to->scene), output->stream);

    struct table tags = {0};
    array_each (tag, &difference->tables[BY_TAG])
        if (tag->counts.of[measure]) *array_add(&tags) = *tag;
    table_sort(&tags, measure);
    for (size_t i = 0; i < tags.count && i < CHANGES_NAMED; i++)
        fprintf(output->stream, "%s %s %s", i ? "," : ":",
                printable_within(tags.rows[i].name, TAG_WIDTH),
                format_bytes(tags.rows[i].counts.of[measure], true));
    table_free(&tags);
    fputc('\n', output->stream);
}

static const char *held_in(const struct side *side) {
    const char *bytes = format_bytes(side->scene.heap.live_bytes, false);
    return side->several && scene_has_ended(&side->scene) ? name_printf("%s left", bytes) : bytes;
}

static const char *peak_in(const struct side *side) {
    const struct scene *scene = &side->scene;
    const char *seen = format_bytes(scene->heap.at_peak_bytes, false);
    const char *most = scene->processes > 1 ? format_bytes(scene->peak_most_bytes, false) : seen;
    return most == seen ? seen : name_printf("%s (at most %s)", seen, most);
}

static void print_turnover(const struct output *output, const struct difference *difference) {
    if (!difference->one_run) {
        fprintf(output->stream, "%s to %zu\n", format_processes(difference->before.scene.processes),
                difference->after.scene.processes);
        return;
    }
    int64_t started = 0, ended = 0;
    array_each (shift, &difference->shifts) {
        started += shift->started;
        ended += shift->ended;
    }
    fputs(format_processes(difference->shifts.count), output->stream);
    if (started) fprintf(output->stream, "; %s started in between", format_count(started, false));
    if (ended) fprintf(output->stream, "; %s ended", format_count(ended, false));
    if (difference->change.left_bytes)
        fprintf(output->stream, ", and left %s",
                format_bytes(difference->change.left_bytes, false));
    fputc('\n', output->stream);
}

static void print_whole(const struct output *output, void *answer, const struct view *view) {
    struct difference *difference = answer;
    const struct side *from = &difference->before, *to = &difference->after;
    bool resident = !(from->several && scene_has_ended(&from->scene)) &&
                    !(to->several && scene_has_ended(&to->scene));
    enum footprint_lead lead =
        resident && difference->measure == COUNTER_LIVE_BYTES
            ? footprint_lead(&difference->footprint, difference->change.live_bytes)
            : LEAD_HEAP;
    print_footprint_lead(output, &difference->footprint, lead, describe_span(difference));
    if (lead != LEAD_HEAP) print_arena_doubt(output, difference_limits(difference));
    print_change_headline(output, difference);
    fprintf(output->stream, "live %s to %s, peak %s to %s, allocations %s\n", held_in(from),
            held_in(to), peak_in(from), peak_in(to), format_count(difference->change.allocs, true));
    if (resident) print_footprint_rest(output, &difference->footprint, lead);
    if (is_of_many(difference)) print_turnover(output, difference);
    if (!view->only && !view->processes) print_perf(output, &difference->timing, NULL);
    print_other_runs(output, from->subject);
    if (!difference->one_run) print_other_runs(output, to->subject);
    print_styled(output, STYLE_DIM, "ranked by %s%s", view->by_name ? "name" : "the change in ",
                 view->by_name ? "" : measure_words(output, difference->measure));
    fputc('\n', output->stream);
    if (view->mappings)
        print_mapping_changes(output, &difference->footprint, difference->measure, view);
    else if (!view->processes)
        print_tables(output, difference->tables, difference->measure, true, view);
    if (view->processes || (!view->only && !view->mappings && to->several))
        print_shifts(output, difference, view);
    fputc('\n', output->stream);
    print_limits(output, difference_limits(difference), LIMITS_SHOWN);
    for (const struct side *side = difference->one_run ? to : from; side;
         side = side == to ? NULL : to)
        fprintf(output->stream, "trace%s: %s\n", side->several ? "s" : "", printable(side->path));
}

void print_difference(const struct output *output, struct difference *difference,
                      const struct view *view) {
    struct output of_scene = output_for(output, &difference->after.scene, view);
    if (!difference->change.left_bytes && of_scene.held == HELD_LIVE_AND_LEFT)
        of_scene.held = HELD_LIVE;
    print_on_a_screen(&of_scene, print_whole, difference, view);
}
