/* Entries, frames and requests. */
#include <string.h>

#include "report/base/shorten.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 40, ENTRY_WIDTH = 60, PARTS_NAMED = 5, ENTRIES_ALONE = 40 };

static const char *format_long(int64_t us) {
    return us == COST_UNKNOWN ? "unknown" : format_milliseconds(us);
}

/* A request may take far less than a tenth of a millisecond. */
const char *format_short(int64_t us) {
    return us >= 0 && us < 1000 ? name_printf("%lld us", (long long)us) : format_long(us);
}

static const char *format_cost(const struct entry *entry, int64_t cost) {
    if (cost == COST_UNKNOWN) return "unknown";
    if (entry_is_untimed(entry)) return "untimed";
    return entry->in_instructions ? format_count(cost, false) : format_duration(cost);
}

/* For a total or a worst, which more calls could only raise. */
static const char *format_least(const struct entry *entry, int64_t cost) {
    const char *figure = format_cost(entry, cost);
    return entry->partial && cost != COST_UNKNOWN ? name_printf(">=%s", figure) : figure;
}

static const char *shown(const char *name) {
    return printable_shortened(name, NAME_WIDTH);
}

static const struct {
    const char *title;
    size_t figure; /* its offset in an entry */
} entry_columns[] = {
    {"total", offsetof(struct entry, total)},
    {"self", offsetof(struct entry, self)},
    {"worst", offsetof(struct entry, worst)},
    {"p99", offsetof(struct entry, p99)},
    {"count", offsetof(struct entry, count)},
    {"allocated", offsetof(struct entry, alloc_bytes)},
    {"held", offsetof(struct entry, live_bytes)},
    {"errors", offsetof(struct entry, errors)},
    {"moved", offsetof(struct entry, bytes)},
};

/* NULL if there is no such column of figures. */
static const size_t *entry_figure(const char *title) {
    for (size_t i = 0; i < COUNT_OF(entry_columns); i++)
        if (strcmp(title, entry_columns[i].title) == 0) return &entry_columns[i].figure;
    return NULL;
}

bool entries_have_column(const char *title) {
    return entry_figure(title) || strcmp(title, "name") == 0;
}

static int by_column(const void *left, const void *right, void *figure) {
    const struct entry *a = left, *b = right;
    if (!figure) return strcmp(a->name, b->name) ?: entries_by_name(a, b);
    size_t offset = *(const size_t *)figure;
    return ORDER(*(const int64_t *)((const char *)b + offset),
                 *(const int64_t *)((const char *)a + offset))
               ?: ORDER(b->total, a->total) ?: entries_by_name(a, b);
}

static struct entries ranked(const struct timing *timing, bool (*wanted)(const struct entry *),
                             const char *column) {
    struct entries entries = timing_rank(timing, wanted);
    if (column && entries.count)
        qsort_r(entries.rows, entries.count, sizeof *entries.rows, by_column,
                (void *)entry_figure(column));
    return entries;
}

static void print_more(const struct output *output, size_t count, size_t top,
                       const struct view *view) {
    if (count > top)
        print_styled(output, STYLE_DIM, "  and %zu more (%s)\n", count - top,
                     view->entries ? "--top all" : "--by entry");
}

static void print_scopes(const struct output *output, const struct timing *timing, size_t top,
                         const struct view *view) {
    static const char columns[] = "%11s %11s %11s %10s %10s %10s  %s";
    struct entries scopes = ranked(timing, entry_is_scope, view->entry_sort);
    if (!scopes.count) return;
    fputc('\n', output->stream);
    print_styled(output, STYLE_DIM, columns, "total", "self", "p99", "count", "allocated", "held",
                 timing->cost == COST_WALL
                     ? "scope"
                     : name_printf("scope (%s)", cost_unit_names[timing->cost]));
    for (const struct entry *at = scopes.rows; at < scopes.rows + scopes.count; at++) {
        if ((size_t)(at - scopes.rows) == top) break;
        bool checkpoint = at->kind == ENTRY_CHECKPOINT;
        fputc('\n', output->stream);
        fprintf(output->stream, columns, format_cost(at, at->total), format_cost(at, at->self),
                format_cost(at, at->p99), format_count(at->count, false),
                format_bytes(at->alloc_bytes, false),
                checkpoint ? "" : format_bytes(at->live_bytes, false),
                name_printf("%s %s%s%s", shown(at->kind_name), shown(at->scope),
                            checkpoint ? "/" : "", name_within(output, at->name, ENTRY_WIDTH)));
    }
    fputc('\n', output->stream);
    print_more(output, scopes.count, top, view);
    free(scopes.rows);
}

static void print_calls(const struct output *output, const struct timing *timing, size_t top,
                        const struct view *view) {
    static const char columns[] = "%11s %11s %11s %10s %10s %10s  %s";
    struct entries calls = ranked(timing, entry_is_working_call, view->entry_sort);
    if (!calls.count) return;
    fputc('\n', output->stream);
    print_styled(output, STYLE_DIM, columns, "total", "worst", "p99", "count", "errors", "moved",
                 "hostcall");
    for (size_t i = 0; i < calls.count && i < top; i++) {
        const struct entry *at = &calls.rows[i];
        const char *scope = costliest_scope(timing, at);
        const char *untimed =
            at->partial ? name_printf(", %s untimed", format_count(at->untimed, false)) : "";
        fputc('\n', output->stream);
        fprintf(output->stream, columns, format_least(at, at->total), format_least(at, at->worst),
                format_cost(at, at->p99), format_count(at->count, false),
                format_count(at->errors, false), format_bytes(at->bytes, false),
                name_printf("%s (%s%s%s%s)", shown(at->name), shown(at->class_name), untimed,
                            *scope ? ", most in " : "", shown(scope)));
    }
    fputc('\n', output->stream);
    print_more(output, calls.count, top, view);
    free(calls.rows);
}

void print_entries(const struct output *output, const struct timing *timing,
                   const struct view *view) {
    print_request_names(output, &timing->requests, view);
    if (view->requests) return;
    size_t chosen = view->top ?: view->entries ? ENTRIES_ALONE : 0;
    size_t calls = chosen ?: view->ration->calls;
    size_t scopes = chosen ?: view->ration->scopes;
    if (scopes) print_scopes(output, timing, scopes, view);
    if (calls && (view->entries || timing_has_scopes(timing)))
        print_calls(output, timing, calls, view);
}

static void print_period(const struct output *output, const char *title,
                         const struct period *period, const char *noun) {
    if (period->count)
        fprintf(output->stream, "; %s apart: %s, %s, %s", title,
                format_counted(period->count, noun), format_short(period->total_us),
                format_counted(period->allocs, "allocation"));
}

/* A request that a proxy passed on is one of the proxy's, and one of the next program's too. */
static void print_programs(const struct output *output, const struct record_summary *requests) {
    for (size_t i = 0; i < requests->programs.count && i < PARTS_NAMED; i++) {
        const struct spread *program = &requests->programs.rows[i];
        fprintf(output->stream, "%s %s %s, p50 %s p99 %s",
                i ? ";" : "\n  each counts its own:", shown(program->name),
                format_count(program->count, false), format_short(program->p50_us),
                format_short(program->p99_us));
    }
    if (requests->programs.count > PARTS_NAMED)
        fprintf(output->stream, "; and %zu more", requests->programs.count - PARTS_NAMED);
}

static void print_records_line(const struct output *output, const struct timing *timing,
                               const struct record_summary *summary, const char *peak) {
    if (!summary->whole.count && summary->warmup.count)
        print_styled(output, STYLE_BOLD, "perf: %s, all of them warm-up\n",
                     format_counted(summary->warmup.count, summary->kind));
    if (!summary->whole.count) return;
    bool frames = summary == &timing->frames;
    const char *noun = summary->kind;
    const char *(*format)(int64_t) = frames ? format_long : format_short;
    const struct spread *whole = &summary->elapsed;
    size_t programs = summary->programs.count;
    print_styled(output, STYLE_BOLD, "perf: %s%s, %s p50 %s p99 %s worst %s",
                 format_counted(whole->count, noun),
                 programs > 1 ? name_printf(" of %zu programs together", programs) : "", noun,
                 format(whole->p50_us), format(whole->p99_us), format(whole->worst_us));
    struct entries spans = timing_rank(timing, entry_tags_blocks);
    if (spans.count && spans.rows->count) {
        const struct entry *span = spans.rows;
        int64_t mean = rounded_quotient(span->total, span->count);
        fprintf(output->stream, "; %s %s %s mean", shown(span->kind_name), shown(span->name),
                span->in_instructions ? format_counted(mean, "instruction")
                                      : format(rounded_quotient(mean, 1000)));
    }
    free(spans.rows);
    if (peak) fprintf(output->stream, "; heap peak %s", peak);
    if (programs > 1) print_programs(output, summary);
    fprintf(output->stream, "\n  %s a %s", format_counted(mean_allocs(summary), "allocation"),
            noun);
    for (size_t i = 0; i < summary->phases.count && i < PARTS_NAMED; i++) {
        const struct spread *phase = &summary->phases.rows[i];
        fprintf(output->stream, "; %s p50 %s p99 %s", shown(phase->name), format(phase->p50_us),
                format(phase->p99_us));
    }
    print_period(output, "start-up", &summary->startup, noun);
    print_period(output, "warm-up", &summary->warmup, noun);
    fputc('\n', output->stream);
}

static void print_classes(const struct output *output, const struct timing *timing) {
    int64_t idle_ns = -1;
    const char *lead = "hostcalls:";
    array_each (sum, &timing->hostcalls[SPLIT_BY_CLASS]) {
        if (!entry_is_working_call(&sum->calls)) {
            idle_ns = saturating_add(idle_ns < 0 ? 0 : idle_ns, sum->calls.total);
            continue;
        }
        fprintf(output->stream, "%s %s %s (%s)", lead, shown(sum->calls.class_name),
                format_least(&sum->calls, sum->calls.total), format_count(sum->calls.count, false));
        lead = ",";
    }
    if (idle_ns >= 0)
        fprintf(output->stream, "%s waiting for work %s", *lead == ',' ? ";" : lead,
                format_duration(idle_ns));
    if (timing->hostcalls[SPLIT_BY_CLASS].count) fputc('\n', output->stream);
}

const char *format_connections(const struct connections *connections) {
    return name_printf("%s new, %s worker, %s request",
                       format_count(connections->from[SOURCE_NEW], false),
                       format_count(connections->from[SOURCE_WORKER], false),
                       format_count(connections->from[SOURCE_REQUEST], false));
}

static void print_loads(const struct output *output, const struct timing *timing, const char *when,
                        const char *title) {
    static const char *const outcomes[][2] = {{"loaded", "loaded"},
                                              {"already_loaded", "already loaded"},
                                              {"failed", "failed"},
                                              {"mapped", "timed until mapped"},
                                              {"untimed", "dlopen only counted"}};
    if (!loads_sum(timing, when, NULL).count) return;
    fprintf(output->stream, "modules %s", title);
    char lead = ':';
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        struct load_sum sum = loads_sum(timing, when, outcomes[i][0]);
        if (!sum.count) continue;
        fprintf(output->stream, "%c %s %s", lead, format_count(sum.count, false), outcomes[i][1]);
        if (sum.total_ns) fprintf(output->stream, " (%s)", format_duration(sum.total_ns));
        lead = ',';
    }
    fputc('\n', output->stream);
}

void print_waits(const struct output *output, const struct timing *timing, bool with_loads) {
    print_classes(output, timing);
    if (timing->connections.any)
        fprintf(output->stream, "MySQL connections in requests: %s\n",
                format_connections(&timing->connections));
    if (!with_loads) return;
    print_loads(output, timing, "startup", "at start-up");
    print_loads(output, timing, "on_demand", "on demand");
    struct load_sum loads = loads_sum(timing, NULL, NULL);
    if (loads.link_ns)
        fprintf(output->stream, "  finding %s, mapping %s, relocating and constructors %s\n",
                format_duration(loads.find_ns), format_duration(loads.map_ns),
                format_duration(loads.link_ns));
}

void print_perf(const struct output *output, const struct timing *timing, const char *peak) {
    print_records_line(output, timing, &timing->frames, peak);
    print_records_line(output, timing, &timing->requests, peak);
    print_names_line(output, &timing->requests);
    print_open_requests(output, &timing->requests);
}
