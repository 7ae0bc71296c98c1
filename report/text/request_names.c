/* Requests by name. */
#include <string.h>

#include "report/base/shorten.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 50, NAMES_ALONE = 40, OPEN_NAMED = 2 };
/* A name is worth naming after what no request holds if it has one part in this many of that. */
enum { RUNNER_UP_SHARE = 10 };

static const char *format_us(int64_t us) {
    return us == COST_UNKNOWN ? "unknown" : format_duration(1000 * sane_figure(us));
}

const char *format_seen(int64_t bytes, enum sight sight) {
    return name_printf("%s%s%s", sight == SIGHT_PARTIAL ? ">=" : "", format_bytes(bytes, false),
                       sight == SIGHT_UNSURE ? "?" : "");
}

static const char *describe_held(const struct named_requests *name) {
    return name_printf("(%s%s, %s a request)", name->sight == SIGHT_PARTIAL ? "at least " : "",
                       format_bytes(held_by(name), false),
                       format_bytes(rounded_quotient(held_by(name), name->holders ?: 1), false));
}

/* It is never whole, since it leaves out start-up's stacks. */
static enum sight sight_outside(const struct record_summary *requests) {
    array_each (name, &requests->names)
        if (name->sight == SIGHT_UNSURE) return SIGHT_UNSURE;
    return SIGHT_PARTIAL;
}

static void print_holder(const struct output *output, const struct record_summary *requests) {
    const struct named_requests *holder = name_holding_most(requests);
    const char *name = holder ? name_within(output, holder->times.name, NAME_WIDTH) : NULL;
    const struct named_requests *emptied = name_emptied_most(requests);
    if (emptied) {
        fprintf(output->stream, "; %s may have held most (up to %s, before a teardown)",
                name_within(output, emptied->times.name, NAME_WIDTH),
                format_bytes(saturating_add(held_by(emptied), emptied->teardown_bytes), false));
    } else if (most_is_held_outside(requests)) {
        fprintf(output->stream, "; most %s kept in no request (%s)",
                sight_outside(requests) == SIGHT_UNSURE ? "may have been" : "was",
                format_bytes(requests->outside_bytes, false));
        if (holder && held_by(holder) > requests->outside_bytes / RUNNER_UP_SHARE)
            fprintf(output->stream, ", then %sby %s %s",
                    holder->sight == SIGHT_UNSURE ? "perhaps " : "", name, describe_held(holder));
    } else if (holder) {
        static const char *const verbs[2][2] = {{"held", "holds"}, {"may have held", "may hold"}};
        fprintf(output->stream, "; %s %s most %s", name,
                verbs[holder->sight == SIGHT_UNSURE][holder->live_bytes != 0],
                describe_held(holder));
    }
}

void print_names_line(const struct output *output, const struct record_summary *requests) {
    if (requests->names.count < 2) return;
    const struct spread *slowest = &requests->names.rows->times;
    fprintf(output->stream, "  slowest %s (p99 %s)", name_within(output, slowest->name, NAME_WIDTH),
            format_us(slowest->p99_us));
    print_holder(output, requests);
    fputc('\n', output->stream);
}

void print_open_requests(const struct output *output, const struct record_summary *requests) {
    size_t count = requests->oldest_open.count;
    if (count) print_styled(output, STYLE_BOLD, "still open");
    for (size_t i = 0; i < count && i < OPEN_NAMED; i++) {
        const struct open_request *request = &requests->oldest_open.rows[i];
        fprintf(output->stream, "%c %s", i ? ',' : ':',
                *request->name ? name_within(output, request->name, NAME_WIDTH) : "a request");
        if (output->several) fprintf(output->stream, " of pid %lld", (long long)request->pid);
        if (request->age_us == COST_UNKNOWN)
            fprintf(output->stream, " since %s into its run", format_us(request->start_us));
        else
            fprintf(output->stream, " for %s", format_us(request->age_us));
    }
    if (count >= OPEN_NAMED && requests->open > OPEN_NAMED)
        fprintf(output->stream, ", and %s more", format_count(requests->open - OPEN_NAMED, false));
    if (count) fputc('\n', output->stream);
}

/* By the titles of the table of entries. */
static int64_t figure_titled(const struct named_requests *name, const char *title) {
    const struct {
        const char *title;
        int64_t figure;
    } figures[] = {{"total", name->times.total_us},  {"self", name->running_us},
                   {"worst", name->times.worst_us},  {"count", name->times.count},
                   {"allocated", name->alloc_bytes}, {"held", held_by(name)}};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (strcmp(title, figures[i].title) == 0) return figures[i].figure;
    return name->times.p99_us;
}

static int by_column(const void *left, const void *right, void *title) {
    const struct named_requests *a = left, *b = right;
    int order = strcmp(title, "name") ? ORDER(figure_titled(b, title), figure_titled(a, title)) : 0;
    return order ?: strcmp(a->times.name, b->times.name);
}

void print_request_names(const struct output *output, const struct record_summary *requests,
                         const struct view *view) {
    static const char columns[] = "%11s %11s %11s %10s %10s %10s  %s";
    size_t count = requests->names.count, shown = 0;
    size_t top = view->top ?: view->entries ? NAMES_ALONE : view->ration->scopes;
    if (!top || count < (view->entries ? 1 : 2)) return;
    struct named_requests *rows =
        xmemdup(requests->names.rows, count * sizeof *rows, count * sizeof *rows);
    qsort_r(rows, count, sizeof *rows, by_column, (void *)(view->entry_sort ?: "p99"));
    const struct named_requests *holder = name_holding_most(requests);
    fputc('\n', output->stream);
    print_styled(output, STYLE_DIM, columns, "p50", "p99", "mean run", "count", "allocated", "held",
                 "request");
    for (const struct named_requests *at = rows; at < rows + count; at++) {
        if (shown >= top && !(holder && at->times.name == holder->times.name)) continue;
        shown++;
        fputc('\n', output->stream);
        fprintf(output->stream, columns, format_us(at->times.p50_us), format_us(at->times.p99_us),
                format_us(rounded_quotient(at->running_us, at->times.count ?: 1)),
                format_count(at->times.count, false), format_seen(at->alloc_bytes, at->sight),
                format_seen(held_by(at), at->sight),
                name_within(output, at->times.name, NAME_WIDTH));
    }
    fputc('\n', output->stream);
    if (view->requests && requests->outside_bytes) {
        fprintf(output->stream, columns, "", "", "", "", "",
                format_seen(requests->outside_bytes, sight_outside(requests)), "(in no request)");
        fputc('\n', output->stream);
    }
    if (shown < count)
        print_styled(output, STYLE_DIM, "  and %zu more (%s)\n", count - shown,
                     view->requests ? "--top all" : "--by request");
    free(rows);
}
