/* A listing's figures and headings as text. Formatted text is kept until the command ends
 * (base/names.h), which may be days. So figures are rounded first, which leaves only a few thousand
 * distinct texts. */
#include <math.h>

#include "report/base/printable.h"
#include "report/text/text.h"
#include "report/top/listing.h"

enum { CALLERS_NAMED = 6, NAME_WIDTH = 40 };

const char *list_noun(enum list list) {
    static const char *const nouns[] = {
        [LIST_TAGS] = "tag",      [LIST_THREADS] = "thread",    [LIST_SITES] = "site",
        [LIST_ENTRIES] = "entry", [LIST_PROCESSES] = "process", [LIST_STACKS] = "stack",
        [LIST_CALLS] = "call",    [LIST_REQUESTS] = "request"};
    return nouns[list];
}

const char *column_title(enum list list, size_t column) {
    static const char *const heap[COLUMN_COUNT] = {"live", "change", "growth/s", "allocs/s",
                                                   "bytes/s"};
    static const char *const entry[COLUMN_COUNT] = {"cost/s", "p99", "growth/s", "allocs/s",
                                                    "calls/s"};
    static const char *const request[COLUMN_COUNT] = {"p50", "p99", "growth/s", "held", "count/s"};
    if (list == LIST_REQUESTS) return request[column];
    return list == LIST_ENTRIES ? entry[column] : heap[column];
}

static int64_t rounded(double value) {
    return llround(fmax(-0x1p62, fmin(value, 0x1p62)));
}

static const char *count_text(double count) {
    if (count >= 1e9) return name_printf("%.1fG", count / 1e9);
    if (count >= 1e6) return name_printf("%.1fM", count / 1e6);
    if (count >= 1e4) return name_printf("%.1fk", count / 1e3);
    return count > 0 && count < 9.95 ? name_printf("%.1f", count)
                                     : format_count(rounded(count), false);
}

const char *figure_text(const struct watch *watch, enum list list, const struct line *line,
                        size_t column) {
    double figure = line->figures[column];
    if (list == LIST_REQUESTS && column < 2) return format_duration(rounded(figure));
    if (list == LIST_REQUESTS && column == 3) return format_seen(rounded(figure), line->sight);
    bool entry = list == LIST_ENTRIES || list == LIST_REQUESTS;
    if (watch->seconds == 0 && column != (entry ? 1 : 0)) return "-";
    if (entry && column <= P99_COLUMN && figure < 0) return "unknown";
    if (entry && column == 0 && line->sight)
        return name_printf(">=%s", format_duration(rounded(figure)));
    if (entry && column < 2)
        return line->in_instructions ? name_printf("%s ins", count_text(figure))
                                     : format_duration(rounded(figure));
    if (column == 3 || (entry && column == 4)) return count_text(figure);
    return format_bytes(rounded(figure), column == 1 || column == 2);
}

const char *line_note(struct watch *watch, enum list list, const struct line *line) {
    if (list != LIST_STACKS) return line->note;
    struct stack_walk walk = {
        .profile = watch_profile(watch, line->process), .node = line->node, .calls_left = SIZE_MAX};
    while (stack_next(&walk) && walk.place->function != line->name) continue;
    const char *note = NULL;
    for (size_t named = 0; named < CALLERS_NAMED && stack_next(&walk); named++)
        note = name_printf("%s%s< %s", note ?: "", note ? " " : "", walk.place->function);
    return note;
}

static const char *time_text(int64_t us) {
    return us == COST_UNKNOWN ? "unknown" : format_duration(rounded(1e3 * (double)us));
}

static char *records_headline(const struct watch *watch, const char *kind,
                              const struct record_summary *records, int64_t since_previous) {
    const struct spread *whole = &records->elapsed;
    size_t programs = records->programs.count;
    return xasprintf("%s %lld (%s/s)  p50 %s  p99 %s  worst %s%s", kind, (long long)whole->count,
                     watch->seconds > 0 ? count_text(watch_rate(watch, since_previous, 0)) : "-",
                     time_text(whole->p50_us), time_text(whole->p99_us), time_text(whole->worst_us),
                     programs > 1 ? name_printf("  of %zu programs together", programs) : "");
}

static char *open_headline(const struct watch *watch) {
    char *line = NULL;
    size_t length = 0;
    struct output output = {.stream = open_memstream(&line, &length), .several = watch->several};
    if (!output.stream) return xstrdup("still open");
    print_open_requests(&output, &watch->timing.requests);
    fclose(output.stream);
    if (length) line[length - 1] = '\0';
    return line;
}

static const char *rss_text(const struct watch *watch) {
    const struct rss_account *rss = &watch->rss;
    if (!rss->rss_bytes || rss->processes_unknown) return "unknown";
    return name_printf("%s%s", format_bytes(rss->rss_bytes, false),
                       watch->running == 1 ? ""
                       : rss->shared_once  ? " (shared once)"
                                           : " (shared in each)");
}

size_t headlines(const struct watch *watch, char *lines[HEADLINES_MAX]) {
    const struct counts *now = &watch->heap;
    const struct counts *before = &watch->previous_heap;
    const struct trace_header *eldest = &watch->eldest->profile->trace.header;
    long long up = watch->eldest->moment.snapshot->time_us / 1000000;
    size_t count = 0;
    lines[count++] = xasprintf(
        "%s (pid %lld%s)  up %lld:%02lld:%02lld  RSS %s  mappings %s",
        printable_within(eldest->program, NAME_WIDTH), (long long)eldest->pid,
        watch->running > 1 ? name_printf(" and %zu more", watch->running - 1) : "", up / 3600,
        up / 60 % 60, up % 60, rss_text(watch), format_bytes(watch->mapped_bytes, false));
    struct line rates = {.figures = {[2] = watch_rate(watch, now->live_bytes, before->live_bytes),
                                     watch_rate(watch, now->allocs, before->allocs),
                                     watch_rate(watch, now->alloc_bytes, before->alloc_bytes)}};
    lines[count++] = xasprintf(
        "heap %s%s  %s %s%s  growth %s/s  allocs %s/s (%s/s)", watch->sample_bytes ? "about " : "",
        format_bytes(now->live_bytes, false), watch->running > 1 ? "largest peak" : "peak",
        watch->sample_bytes ? "about " : "", format_bytes(now->at_peak_bytes, false),
        figure_text(watch, LIST_TAGS, &rates, 2), figure_text(watch, LIST_TAGS, &rates, 3),
        figure_text(watch, LIST_TAGS, &rates, 4));
    const struct timing *timing = &watch->timing;
    if (timing->frames.whole.count)
        lines[count++] = records_headline(watch, "frames", &timing->frames, watch->new_frames);
    if (timing->requests.whole.count)
        lines[count++] =
            records_headline(watch, "requests", &timing->requests, watch->new_requests);
    if (timing->requests.oldest_open.count) lines[count++] = open_headline(watch);
    return count;
}
