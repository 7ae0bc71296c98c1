#include "report/answers/blindness.h"
#include "report/text/leaks.h"
#include "report/text/list.h"
#include "report/text/screen.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 60, SITE_WIDTH = 40, NAMED = 3, LIMITS_SHOWN = 8 };
enum { TEXT_WIDTH = 1000 };

struct output output_for(const struct output *output, const struct scene *scene,
                         const struct view *view) {
    struct output result = *output;
    result.whole_names = view->whole_names;
    result.several = scene->processes > 1;
    if (scene->heap.left_bytes) result.held = HELD_LIVE_AND_LEFT;
    if (scene->processes > 1 && scene_has_ended(scene)) result.held = HELD_LEFT;
    return result;
}

static const char *describe_moment(const struct moment *moment) {
    const struct snapshot *snapshot = moment->snapshot;
    if (snapshot_is(snapshot, "exit")) return "at exit";
    if (snapshot_is(snapshot, "detach")) return "at the detach";
    if (snapshot_is(snapshot, "exec")) return "at exec";
    if (snapshot_is(snapshot, "ledger"))
        return moment->profile->trace.fate == FATE_RUNNING ? "now" : "at the end";
    const char *label = snapshot->label ?: "";
    return name_printf("at snapshot %lld%s", (long long)snapshot->seq,
                       *label ? name_printf(" (%s)", printable_within(label, NAME_WIDTH)) : "");
}

static const char *about(const struct scene *scene) {
    return scene->sample_bytes ? "about " : "";
}

/* "4.0 MB", or for several processes perhaps "3.5 MB to 4.0 MB". */
static const char *describe_peak(const struct scene *scene) {
    const char *seen = format_bytes(scene->heap.at_peak_bytes, false);
    const char *most = scene->processes > 1 ? format_bytes(scene->peak_most_bytes, false) : seen;
    return name_printf("%s%s%s%s", about(scene), seen, most == seen ? "" : " to ",
                       most == seen ? "" : most);
}

static const char *headline_of_one(const struct summary *summary) {
    const struct scene *scene = &summary->scene;
    const struct trace *trace = &summary->moment.profile->trace;
    if (trace->header.pruned)
        return name_printf("%s (%s, pruned): largest heap peak %s%s, %s%s left at their ends",
                           printable_within(trace->header.program, NAME_WIDTH),
                           format_processes((size_t)trace->header.pruned), about(scene),
                           format_bytes(scene->heap.at_peak_bytes, false), about(scene),
                           format_bytes(scene->heap.live_bytes, false));
    const char *fate = trace->fate == FATE_EXITED || trace->fate == FATE_EXECED
                           ? ""
                           : name_printf(", %s", describe_fate(trace->fate, trace->signal));
    return name_printf("%s (pid %lld%s): %sheap peak %s, %s%s live %s",
                       printable_within(trace->header.program, NAME_WIDTH),
                       (long long)trace->header.pid, fate, scene->sample_bytes ? "estimated " : "",
                       format_bytes(scene->heap.at_peak_bytes, false), about(scene),
                       format_bytes(scene->heap.live_bytes, false),
                       describe_moment(&summary->moment));
}

static const char *headline_of_many(const struct summary *summary) {
    const struct scene *scene = &summary->scene;
    size_t running = scene->count[PRESENCE_RUNNING], processes = scene->pids;
    const char *live = format_bytes(scene->heap.live_bytes, false);
    const char *state = processes == 1 ? "ended" : "all ended";
    const char *held = name_printf("0 B live, %s%s left at their ends", about(scene), live);
    if (running) {
        state = processes == 1         ? "running"
                : running == processes ? "all running"
                                       : name_printf("%zu running", running);
        held = name_printf("%s%s live %s", about(scene), live,
                           scene->seq == SEQ_DEFAULT ? "now"
                                                     : name_printf("at %s", describe_scene(scene)));
    }
    if (running && scene->seq == SEQ_DEFAULT && !subject_is_running(summary->subject)) {
        state = running == processes ? "detached" : name_printf("%zu detached", running);
        held = name_printf("%s%s live at the detach", about(scene), live);
    }
    if (running && scene->heap.left_bytes)
        held = name_printf("%s; the ended left %s%s", held, about(scene),
                           format_bytes(scene->heap.left_bytes, false));
    return name_printf("%s (%s, %s): heap peak %s, %s%s", describe_programs(summary),
                       format_processes(processes), state, describe_peak(scene), held,
                       scenes_omit(summary->subject, scene, scene));
}

static void print_counts(const struct output *output, const struct scene *scene) {
    const struct counts *heap = &scene->heap;
    fprintf(output->stream, "%s%s of %s in all, %s temporary; %s %s\n", about(scene),
            format_counted(heap->allocs, "allocation"), format_bytes(heap->alloc_bytes, false),
            format_count(heap->temporary, false), format_counted(heap->live_blocks, "block"),
            output->held == HELD_LEFT ? "left" : "live");
}

static const struct row *largest_site(const struct table *sites, enum counter counter,
                                      const struct row *but, uint32_t holders_least) {
    const struct row *largest = NULL;
    array_each (row, sites)
        if (row != but && row->holders >= holders_least &&
            row->counts.of[counter] > (largest ? largest->counts.of[counter] : 0))
            largest = row;
    return largest;
}

static void add_site(struct list *list, const struct scene *scene, const struct row *row,
                     enum counter counter, const char *lead) {
    if (!row) return;
    const struct output *output = list->output;
    bool has_line = row->site && row->site->file;
    const char *where = has_line ? whereabouts(row->site, !row->several_lines) : NULL;
    uint32_t holders =
        counter == COUNTER_LIVE_BYTES ? row->live_holders : row->holders - row->live_holders;
    const char *whose =
        counter == COUNTER_AT_PEAK_BYTES ? "" : name_printf(" in %s", format_processes(holders));
    list_add(
        list, ';',
        name_printf("%s%s %s%s%s%s", lead, name_within(output, row->name, SITE_WIDTH), about(scene),
                    format_bytes(row->counts.of[counter], false), whose,
                    where ? name_printf(" (%s)", name_within(output, where, SITE_WIDTH)) : ""));
}

/* What a pool's workers each hold can be outweighed by what its master loaded once, and workers
 * that are soon replaced may leave far more than they ever hold. */
static void print_largest_sites(const struct output *output, const struct summary *summary) {
    const struct table *sites = &summary->tables[BY_SITE];
    const struct row *first = largest_site(sites, COUNTER_LIVE_BYTES, NULL, 1);
    const struct row *left = largest_site(sites, COUNTER_LEFT_BYTES, NULL, 1);
    if (!first && !left) return;
    struct list list = list_begin(output, STYLE_BOLD,
                                  first && output->held != HELD_LEFT ? "most held" : "most left");
    add_site(&list, &summary->scene, first, COUNTER_LIVE_BYTES, "");
    const struct row *common = largest_site(sites, COUNTER_LIVE_BYTES, first, 2);
    add_site(&list, &summary->scene, common, COUNTER_LIVE_BYTES,
             common == largest_site(sites, COUNTER_LIVE_BYTES, first, 1)
                 ? ""
                 : "of sites in several processes: ");
    add_site(&list, &summary->scene, left, COUNTER_LEFT_BYTES, first ? "most left: " : "");
    list_end(&list);
}

/* The sites are sorted by the peak. */
static void print_peak_sites(const struct output *output, const struct summary *summary) {
    const struct table *sites = &summary->tables[BY_SITE];
    if (!sites->count) return;
    struct list list = list_begin(output, STYLE_BOLD, "most at the peak");
    for (size_t i = 0; i < sites->count && i < 2; i++)
        add_site(&list, &summary->scene, &sites->rows[i], COUNTER_AT_PEAK_BYTES, "");
    list_end(&list);
}

static void print_inherited(const struct output *output, const struct summary *summary) {
    const struct inheritance *inherited = &summary->inheritance;
    if (!inherited->known) return;
    fprintf(output->stream, "inherited %s at the fork%s, counted apart; %s of it live",
            format_bytes(inherited->bytes, false),
            summary->scene.processes > 1 ? " from a process that is not in these totals" : "",
            format_bytes(inherited->live_bytes, false));
    const struct row *tags = summary->inherited.rows;
    for (size_t i = 0; i < summary->inherited.count && i < NAMED; i++)
        fprintf(output->stream, "%s %s %s", i ? "," : ":",
                printable_within(tags[i].name, NAME_WIDTH),
                format_bytes(tags[i].counts.live_bytes, false));
    fputc('\n', output->stream);
}

static void print_ranking(const struct output *output, enum counter measure, bool mostly_freed,
                          const struct view *view) {
    const char *order = view->by_name ? "name" : measure_words(output, measure);
    if (view->entries) order = view->entry_sort ?: view->requests ? "p99" : "total";
    print_styled(output, STYLE_DIM, "ranked by %s%s%s", order,
                 mostly_freed && !view->entries ? ", since most was freed" : "",
                 view->sorted ? "" : " (--sort takes another column)");
    fputc('\n', output->stream);
}

static void print_blind_spot(const struct output *output, const struct limit *limit) {
    if (!limit) return;
    print_styled(output, STYLE_WARNING, "blind spot:");
    fprintf(output->stream, " %s ", printable_within(limit->text, TEXT_WIDTH));
    print_styled(output, STYLE_DIM, "[%s]", limit->code);
    fputc('\n', output->stream);
}

static void print_other_limits(const struct output *output, const struct limits *limits) {
    const struct limit *in_headline = blind_spot(limits);
    struct limits others = {0};
    array_each (limit, limits)
        if (limit != in_headline) limits_put(&others, *limit);
    print_limits(output, &others, LIMITS_SHOWN);
    free(others.rows);
}

static void print_lead(const struct output *output, struct summary *summary,
                       const struct view *view) {
    const struct scene *scene = &summary->scene;
    bool many = scene->processes > 1;
    print_styled(output, STYLE_BOLD, "%s",
                 many ? headline_of_many(summary) : headline_of_one(summary));
    fputc('\n', output->stream);
    print_blind_spot(output, blind_spot(&summary->limits));
    if (!many) print_counts(output, scene);
    if (scene->seq == SEQ_DEFAULT ||
        (!many && summary->moment.snapshot == trace_last(&summary->moment.profile->trace))) {
        print_growth(output, &summary->memory.growth);
        if (!mappings_lead(&summary->memory.growth) || !print_arena_doubt(output, &summary->limits))
            print_leak_lead(output, summary);
    }
    if (many && summary->mostly_freed) print_peak_sites(output, summary);
    if (many && !summary->mostly_freed) print_largest_sites(output, summary);
    if (!view->only && !view->processes && !view->mappings) {
        print_perf(output, &summary->timing, many ? NULL : describe_peak(scene));
        print_slowest(output, &summary->worst_frames, many);
        print_slowest(output, &summary->worst_requests, many);
        print_slowest_behind(output, &summary->worst_of_programs);
    }
    if (many && view->ration->detail >= DETAIL_MEMORY) print_counts(output, scene);
    if (view->ration->detail >= DETAIL_MEMORY) print_memory(output, &summary->memory);
    print_inherited(output, summary);
    print_other_runs(output, summary->subject);
}

/* As on a full disk: nothing was recorded, though the program may have held any amount. */
static bool print_if_unknown(const struct output *output, struct summary *summary) {
    bool unknown = false;
    array_each (limit, &summary->limits) unknown |= limit_effects(limit->id).unknown & OF_HEAP;
    if (!unknown || summary->scene.heap.allocs || summary->scene.processes > 1 ||
        summary->scene.seq != SEQ_DEFAULT || summary->timing.line)
        return false;
    const struct trace *trace = &summary->moment.profile->trace;
    print_styled(output, STYLE_BOLD, "%s (pid %lld): heap unknown, as its trace has no counts\n",
                 printable_within(trace->header.program, NAME_WIDTH), (long long)trace->header.pid);
    print_limits(output, summary_limits(summary), LIMITS_SHOWN);
    fprintf(output->stream, "trace: %s\n", printable(trace->path));
    return true;
}

static void print_whole(const struct output *output, void *answer, const struct view *view) {
    struct summary *summary = answer;
    const struct subject *subject = summary->subject;
    struct output with_errors = *output, plain = *output;
    with_errors.sample_bytes = summary->scene.sample_bytes;
    plain.held = HELD_LIVE;
    print_lead(output, summary, view);
    if (view->mappings) {
        bool chosen = summary->at_peak || view->sorted;
        enum counter measure = chosen ? summary->measure : COUNTER_LIVE_BYTES;
        print_ranking(&plain, measure, false, view);
        print_mappings(&plain, &summary->memory.mappings, measure, view);
    } else {
        print_ranking(output, summary->measure, summary->mostly_freed, view);
        if (!view->processes && !view->entries)
            print_tables(&with_errors, summary->tables, summary->measure, false, view);
    }
    bool timed = !view->only && !view->processes && !view->mappings;
    if (timed) print_entries(output, &summary->timing, view);
    if (view->processes || (timed && !view->entries && subject->members.count > 1))
        print_processes(output, summary, view);
    if (view->processes) {
        struct view tags = {.only = true, .grouping = BY_TAG, .top = view->top};
        print_tables(&with_errors, summary->tables, summary->measure, false, &tags);
    }

    fputc('\n', output->stream);
    if (timed && view->ration->detail >= DETAIL_WAITS)
        print_waits(output, &summary->timing, view->ration->detail >= DETAIL_LOADS);
    if (!view->only && !view->processes && summary->has_change && summary->scene.seq)
        print_change_headline(output, &summary->change);
    print_other_limits(output, summary_limits(summary));
    if (summary->scene.processes > 1)
        fprintf(output->stream, "traces: %s\n", printable(subject->folder));
    else
        fprintf(output->stream, "trace: %s\n", printable(summary->moment.profile->trace.path));
}

void print_summary(const struct output *output, struct summary *summary, const struct view *view) {
    struct output of_scene = output_for(output, &summary->scene, view);
    if (!print_if_unknown(output, summary))
        print_on_a_screen(&of_scene, print_whole, summary, view);
}
