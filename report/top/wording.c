/* A listing's figures and headings as text. Formatted text is kept until the command ends
 * (base/names.h), which may be days. So figures are rounded first, which leaves only a few thousand
 * distinct texts. */
#include <math.h>

#include "report/base/printable.h"
#include "report/top/listing.h"

enum { CALLERS_NAMED = 6, NAME_WIDTH = 40 };

const char *list_noun(enum list list) {
    static const char *const nouns[] = {
        [LIST_TAGS] = "tag",      [LIST_THREADS] = "thread", [LIST_SITES] = "site",
        [LIST_ENTRIES] = "entry", [LIST_STACKS] = "stack",   [LIST_CALLS] = "call"};
    return nouns[list];
}

const char *column_title(enum list list, size_t column) {
    static const char *const heap[COLUMN_COUNT] = {"live", "change", "growth/s", "allocs/s",
                                                   "bytes/s"};
    static const char *const entry[COLUMN_COUNT] = {"cost/s", "p99", "growth/s", "allocs/s",
                                                    "calls/s"};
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
    bool entry = list == LIST_ENTRIES;
    if (watch->seconds == 0 && column != (entry ? 1 : 0)) return "-";
    if (entry && column < 2)
        return line->in_instructions ? name_printf("%s ins", count_text(figure))
                                     : format_duration(rounded(figure));
    if (column == 3 || (entry && column == 4)) return count_text(figure);
    return format_bytes(rounded(figure), column == 1 || column == 2);
}

const char *line_note(struct watch *watch, enum list list, const struct line *line) {
    if (list != LIST_STACKS) return line->note;
    struct stack_walk walk = {
        .profile = watch->profile, .node = line->node, .calls_left = SIZE_MAX};
    while (stack_next(&walk) && walk.place->function != line->name) continue;
    const char *note = NULL;
    for (size_t named = 0; named < CALLERS_NAMED && stack_next(&walk); named++)
        note = name_printf("%s%s< %s", note ?: "", note ? " " : "", walk.place->function);
    return note;
}

static char *records_headline(const struct watch *watch, const char *kind,
                              const struct record_summary *now,
                              const struct record_summary *before) {
    const struct spread *whole = &now->whole;
    return xasprintf(
        "%s %lld (%s/s)  p50 %s  p99 %s  worst %s", kind, (long long)whole->count,
        watch->seconds > 0 ? count_text(watch_rate(watch, whole->count, before->whole.count)) : "-",
        format_duration(rounded(1e3 * (double)whole->p50_us)),
        format_duration(rounded(1e3 * (double)whole->p99_us)),
        format_duration(rounded(1e3 * (double)whole->worst_us)));
}

size_t headlines(const struct watch *watch, char *lines[HEADLINES_MAX]) {
    const struct counts *now = &watch->moment.heap;
    const struct counts *before = &watch->previous_heap;
    const struct snapshot *snapshot = watch->moment.snapshot;
    long long up = snapshot->time_us / 1000000;
    size_t count = 0;
    lines[count++] =
        xasprintf("%s (pid %d)  up %lld:%02lld:%02lld  RSS %s  mappings %s",
                  printable_within(watch->profile->trace.header.program, NAME_WIDTH), watch->pid,
                  up / 3600, up / 60 % 60, up % 60,
                  snapshot->rss_bytes ? format_bytes(snapshot->rss_bytes, false) : "unknown",
                  format_bytes(snapshot->mapped_bytes, false));
    struct line rates = {.figures = {[2] = watch_rate(watch, now->live_bytes, before->live_bytes),
                                     watch_rate(watch, now->allocs, before->allocs),
                                     watch_rate(watch, now->alloc_bytes, before->alloc_bytes)}};
    lines[count++] = xasprintf(
        "heap %s%s  peak %s  growth %s/s  allocs %s/s (%s/s)",
        watch->profile->trace.header.sample_bytes ? "about " : "",
        format_bytes(now->live_bytes, false), format_bytes(now->at_peak_bytes, false),
        figure_text(watch, LIST_TAGS, &rates, 2), figure_text(watch, LIST_TAGS, &rates, 3),
        figure_text(watch, LIST_TAGS, &rates, 4));
    const struct timing *timing = &watch->timing;
    if (timing->frames.whole.count)
        lines[count++] =
            records_headline(watch, "frames", &timing->frames, &watch->previous_timing.frames);
    if (timing->requests.whole.count)
        lines[count++] = records_headline(watch, "requests", &timing->requests,
                                          &watch->previous_timing.requests);
    return count;
}
