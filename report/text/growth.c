/* The verdicts on growth. */
#include <math.h>

#include "report/text/list.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 40, NAMED = 3, DOUBT_BYTES_MIN = 256 << 10, TOTAL_DOUBT_BYTES_MIN = 4 << 20 };

/* "+1.5 MB/s", "+20.0 KB/h" */
static const char *format_rate(double bytes_per_second) {
    bool slow = bytes_per_second < 1024;
    double bytes = slow ? bytes_per_second * 3600 : bytes_per_second;
    return name_printf("%s/%c", format_bytes(bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX, true),
                       slow ? 'h' : 's');
}

static const char *describe_processes(const struct growth *growth, const struct trend *trend) {
    /* A level is the sum over all processes. */
    if (growth->processes <= 1 || trend->course == COURSE_LEVELLED) return "";
    if (trend->processes == 1) return name_printf(" in pid %lld", (long long)trend->pid);
    return name_printf(" in %zu processes", trend->processes);
}

static const char *describe_trend(const struct output *output, const struct trend *trend) {
    return name_printf("%s %s", name_within(output, trend->name, NAME_WIDTH),
                       trend->course == COURSE_STEADY ? format_rate(trend->bytes_per_second)
                       : trend->course == COURSE_LEVELLED
                           ? format_bytes(trend->live_bytes, false)
                           : format_bytes(trend->gained_bytes, true));
}

/* The first of a list also says where it is. */
static const char *describe_first(const struct output *output, const struct growth *growth,
                                  const struct trend *trend) {
    const char *where = trend->place && trend->place->file ? whereabouts(trend->place, true) : NULL;
    return name_printf("%s%s%s", describe_trend(output, trend), describe_processes(growth, trend),
                       where ? name_printf(" (%s)", name_within(output, where, NAME_WIDTH)) : "");
}

static size_t count_on(const struct trends *trends, enum course course) {
    size_t count = 0;
    array_each (trend, trends) count += trend->course == course;
    return count;
}

static const char *noun_of(const struct growth *growth, const struct trends *trends) {
    return trends == &growth->tags ? "tag" : trends == &growth->sites ? "site" : "mapping site";
}

static void add_trends(struct list *list, const struct growth *growth, const struct trends *trends,
                       enum course course, size_t most) {
    const char *noun = noun_of(growth, trends);
    size_t count = count_on(trends, course);
    size_t named = 0;
    array_each (trend, trends) {
        if (trend->course != course || named == most) continue;
        bool whole = !list->items || (course == COURSE_STEADY && trend->place && !named);
        const char *item = whole ? describe_first(list->output, growth, trend)
                                 : describe_trend(list->output, trend);
        if (named++)
            list_add(list, ',', item);
        else
            list_add(list, ';', name_printf("%s%s %s", noun, count > 1 ? "s" : "", item));
    }
    if (count > named) list_add(list, ',', name_printf("%zu more", count - named));
}

/* As in Python, whose small objects are in arenas that it maps. */
bool mappings_lead(const struct growth *growth) {
    const struct trend *mapped = trends_steadiest(&growth->mapped_sites) ?: &growth->mapped;
    const struct trend *heap = trends_steadiest(&growth->sites) ?: &growth->heap;
    return fmax(mapped->bytes_per_second, growth->mapped.bytes_per_second) > heap->bytes_per_second;
}

/* The narrowest thing that is steady, or NULL. */
static const struct trend *leading(const struct growth *growth) {
    if (mappings_lead(growth)) return trends_steadiest(&growth->mapped_sites) ?: &growth->mapped;
    const struct trend *firsts[] = {growth->sites.rows, growth->tags.rows, &growth->heap,
                                    &growth->rss};
    for (size_t i = 0; i < COUNT_OF(firsts); i++)
        if (firsts[i] && firsts[i]->course == COURSE_STEADY) return firsts[i];
    return NULL;
}

static bool print_steady(const struct output *output, const struct growth *growth) {
    const struct trend *lead = leading(growth);
    if (!lead) return false;
    struct list list = list_begin(
        output, STYLE_GREW, name_printf("growing steadily after %s", format_age(lead->from_us)));
    if (mappings_lead(growth))
        add_trends(&list, growth, &growth->mapped_sites, COURSE_STEADY, NAMED - 1);
    add_trends(&list, growth, &growth->sites, COURSE_STEADY, NAMED);
    if (!mappings_lead(growth)) add_trends(&list, growth, &growth->mapped_sites, COURSE_STEADY, 1);
    add_trends(&list, growth, &growth->tags, COURSE_STEADY, NAMED);
    const struct trend *totals[] = {&growth->heap, &growth->mapped, &growth->rss};
    for (size_t i = 0, named = 0; i < COUNT_OF(totals); i++)
        if (totals[i]->course == COURSE_STEADY)
            list_add(&list, named++ ? ',' : ';',
                     list.items && totals[i]->processes == lead->processes
                         ? describe_trend(output, totals[i])
                         : describe_first(output, growth, totals[i]));
    if (lead->paused_us >= growth->to_us / 20)
        list_add(
            &list, ';',
            name_printf("paused for the last %s, as work fell off", format_age(lead->paused_us)));
    list_end(&list);
    return true;
}

static bool print_levelled(const struct output *output, const struct growth *growth) {
    if (!count_on(&growth->tags, COURSE_LEVELLED) && !count_on(&growth->sites, COURSE_LEVELLED))
        return false;
    struct list list = list_begin(output, STYLE_BOLD, "levelled off");
    add_trends(&list, growth, &growth->tags, COURSE_LEVELLED, NAMED - 1);
    add_trends(&list, growth, &growth->sites, COURSE_LEVELLED, NAMED - 1);
    list_end(&list);
    return true;
}

static bool is_doubt(const struct trend *trend, int64_t least_bytes) {
    return trend_is_open(trend) && trend->gained_bytes >= least_bytes;
}

static const struct trend *largest_doubt(const struct trends *trends, int64_t least_bytes) {
    array_each (trend, trends)
        if (is_doubt(trend, least_bytes)) return trend;
    return NULL;
}

/* Names the narrowest thing that may yet be a leak. Beside a steady one, it must be larger. */
static bool print_doubt(const struct output *output, const struct growth *growth) {
    const struct trend *lead = leading(growth);
    int64_t least_bytes = DOUBT_BYTES_MIN + (lead ? lead->live_bytes : 0);
    const struct trend *heap = largest_doubt(&growth->sites, least_bytes);
    const struct trend *mapped =
        lead ? NULL : largest_doubt(&growth->mapped_sites, TOTAL_DOUBT_BYTES_MIN);
    /* Address space that was only reserved is no cause for doubt. */
    bool by_mapping = mapped && (!heap || mapped->gained_bytes > heap->gained_bytes) &&
                      growth->rss.gained_bytes >= mapped->gained_bytes / 2;
    const struct trend *doubt = by_mapping ? mapped : heap ?: largest_doubt(&growth->tags, least_bytes);
    const char *noun = by_mapping ? "mapping site " : heap ? "site " : doubt ? "tag " : "";
    if (doubt && !lead && trend_is_open(&growth->rss) &&
        growth->rss.gained_bytes > TOTAL_DOUBT_BYTES_MIN + 4 * doubt->gained_bytes) {
        doubt = &growth->rss;
        noun = "";
    }
    const struct trend *totals[] = {&growth->rss, &growth->heap, &growth->mapped};
    for (size_t i = 0; i < COUNT_OF(totals) && !doubt && !lead; i++)
        if (is_doubt(totals[i], TOTAL_DOUBT_BYTES_MIN)) doubt = totals[i];
    if (!doubt) return false;
    struct list list = list_begin(output, STYLE_BOLD, "no verdict");
    list_add(&list, ',', name_printf("%s%s", noun, describe_first(output, growth, doubt)));
    list_add(&list, ';', growth_reasons[doubt->reason].text);
    list_end(&list);
    return true;
}

/* The largest that leapt at the end by more than the steadiest leak holds; or NULL. */
static const struct trend *largest_leap(const struct growth *growth, const struct trends *trends) {
    const struct trend *lead = leading(growth);
    array_each (trend, trends)
        if (is_doubt(trend, TOTAL_DOUBT_BYTES_MIN + (lead ? lead->live_bytes : 0)) &&
            trend->reason == REASON_SUDDEN)
            return trend;
    return NULL;
}

/* As when a process runs out of memory: a slow leak beside it is not to blame. */
static bool print_leap(const struct output *output, const struct growth *growth) {
    const struct trends *kinds[] = {&growth->sites, &growth->tags, &growth->mapped_sites};
    struct list list = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct trend *leap = largest_leap(growth, kinds[i]);
        if (!leap) continue;
        if (!list.output) list = list_begin(output, STYLE_GREW, "leapt at the very end");
        list_add(
            &list, ';',
            name_printf("%s %s", noun_of(growth, kinds[i]), describe_first(output, growth, leap)));
    }
    if (list.output) list_end(&list);
    return list.output;
}

void print_growth(const struct output *output, const struct growth *growth) {
    bool leapt = print_leap(output, growth);
    bool said = print_steady(output, growth);
    said |= leapt || print_doubt(output, growth);
    said |= print_levelled(output, growth);
    const struct trend *heap = &growth->heap;
    if (said || (heap->reason == REASON_TOO_SHORT && !heap->course && !growth->last_us)) return;
    if (heap->course)
        fprintf(output->stream, "levelled off: %s\n", describe_trend(output, heap));
    else
        fprintf(output->stream, "no trend in the heap after %s: %s\n", format_age(growth->from_us),
                growth_reasons[heap->reason].text);
}
