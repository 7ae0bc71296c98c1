#include <string.h>

#include "report/text/text.h"

enum { LINE_WIDTH = 100, NAME_WIDTH = 40, NAMED = 3, WORTH_A_WORD_BYTES = 1 << 20 };

/* A list that goes on in an indented line, so that no item is broken. */
struct list {
    const struct output *output;
    size_t column, items;
};

static struct list list_begin(const struct output *output, enum style style, const char *title) {
    print_styled(output, style, "%s", title);
    return (struct list){.output = output, .column = strlen(title)};
}

static void list_add(struct list *list, char separator, const char *item) {
    size_t width = list->output->width ? list->output->width : LINE_WIDTH;
    bool wraps = list->items && list->column + strlen(item) + 3 > width;
    fprintf(list->output->stream, "%c%s %s", list->items++ ? separator : ':', wraps ? "\n " : "",
            item);
    list->column = (wraps ? 0 : list->column) + strlen(item) + 2;
}

static void list_end(const struct list *list) {
    fputc('\n', list->output->stream);
}

static const char *format_age(int64_t time_us) {
    double seconds = (double)time_us / 1e6;
    if (seconds < 120) return name_printf("%.1f s", seconds);
    return seconds < 7200 ? name_printf("%.1f min", seconds / 60)
                          : name_printf("%.1f h", seconds / 3600);
}

/* "+1.5 MB/s", "+20.0 KB/h" */
static const char *format_rate(double bytes_per_second) {
    bool slow = bytes_per_second < 1024;
    double bytes = slow ? bytes_per_second * 3600 : bytes_per_second;
    return name_printf("%s/%c", format_bytes(bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX, true),
                       slow ? 'h' : 's');
}

/* A program that has freed its memory on the way out says little by its RSS at exit. */
static const char *higher_before(const struct rss_account *account,
                                 const struct timeline *timeline) {
    int64_t highest = 0;
    array_each (point, &timeline->points)
        if (point->time_us <= account->time_us && point->rss_bytes > highest)
            highest = point->rss_bytes;
    if (highest < account->rss_bytes + account->rss_bytes / 4) return "";
    return name_printf(" (down from %s)", format_bytes(highest, false));
}

static void print_rss(const struct output *output, const struct memory *memory) {
    const struct rss_account *account = &memory->rss;
    if (!account->rss_bytes) {
        fputs("RSS unknown: it was not measured\n", output->stream);
        return;
    }
    const char *when = account->earlier
                           ? name_printf(" when last measured, %s in", format_age(account->time_us))
                           : "";
    struct list list = list_begin(output, STYLE_BOLD,
                                  name_printf("RSS %s%s%s", format_bytes(account->rss_bytes, false),
                                              when, higher_before(account, &memory->timeline)));
    for (enum rss_part part = 0; account->measured && part < RSS_PART_COUNT; part++)
        if (account->parts[part] || part == RSS_HEAP || part == RSS_UNEXPLAINED)
            list_add(&list, ',',
                     name_printf("%s %s", rss_part_names[part].label,
                                 format_bytes(account->parts[part], false)));
    if (!account->measured) list_add(&list, ',', "its parts were not measured");
    if (account->estimated) list_add(&list, ';', "estimated from a sample of pages");
    if (account->heap_not_resident_bytes >= WORTH_A_WORD_BYTES)
        list_add(&list, ';',
                 name_printf("%s asked for is not resident",
                             format_bytes(account->heap_not_resident_bytes, false)));
    list_end(&list);
}

static const char *now_and_at_peak(int64_t live_bytes, int64_t peak_bytes) {
    const char *now = format_bytes(live_bytes, false);
    return peak_bytes > live_bytes
               ? name_printf("%s (peak %s)", now, format_bytes(peak_bytes, false))
               : now;
}

static void print_mapped(const struct output *output, const struct mappings *mappings) {
    struct list list =
        list_begin(output, STYLE_BOLD,
                   name_printf("mapped %s apart from the heap",
                               now_and_at_peak(mappings->live_bytes, mappings->peak_bytes)));
    for (size_t i = 0; i < mappings->tables[BY_TAG].count && i < NAMED; i++) {
        const struct row *tag = &mappings->tables[BY_TAG].rows[i];
        if (tag->counts.live_bytes)
            list_add(&list, ',',
                     name_printf("%s %s", printable_within(tag->name, NAME_WIDTH),
                                 format_bytes(tag->counts.live_bytes, false)));
    }
    if (mappings->python_arenas.at_peak_bytes)
        list_add(&list, ';',
                 name_printf("Python's arenas %s",
                             now_and_at_peak(mappings->python_arenas.live_bytes,
                                             mappings->python_arenas.at_peak_bytes)));
    list_end(&list);
}

void print_memory(const struct output *output, const struct memory *memory) {
    print_rss(output, memory);
    if (memory->mappings.peak_bytes) print_mapped(output, &memory->mappings);
}

static const char *describe_trend(const struct trend *trend) {
    return name_printf("%s %s", printable_within(trend->name, NAME_WIDTH),
                       trend->course == COURSE_STEADY ? format_rate(trend->bytes_per_second)
                                                      : format_bytes(trend->live_bytes, false));
}

static size_t count_on(const struct trends *trends, enum course course) {
    size_t count = 0;
    array_each (trend, trends) count += trend->course == course;
    return count;
}

static void add_trends(struct list *list, const struct trends *trends, enum course course,
                       const char *noun, size_t most) {
    size_t count = count_on(trends, course);
    size_t named = 0;
    array_each (trend, trends) {
        if (trend->course != course || named == most) continue;
        if (named++)
            list_add(list, ',', describe_trend(trend));
        else
            list_add(list, ';',
                     name_printf("%s%s %s", noun, count > 1 ? "s" : "", describe_trend(trend)));
    }
    if (count > named) list_add(list, ',', name_printf("%zu more", count - named));
}

void print_growth(const struct output *output, const struct growth *growth) {
    const struct trend *totals[] = {&growth->heap, &growth->mapped, &growth->rss};
    size_t steady =
        count_on(&growth->tags, COURSE_STEADY) + count_on(&growth->sites, COURSE_STEADY);
    for (size_t i = 0; i < COUNT_OF(totals); i++) steady += totals[i]->course == COURSE_STEADY;
    if (steady) {
        struct list list =
            list_begin(output, STYLE_GREW,
                       name_printf("growing steadily after %s", format_age(growth->from_us)));
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            if (totals[i]->course == COURSE_STEADY) list_add(&list, ',', describe_trend(totals[i]));
        add_trends(&list, &growth->tags, COURSE_STEADY, "tag", NAMED);
        add_trends(&list, &growth->sites, COURSE_STEADY, "site", NAMED);
        list_end(&list);
    }
    if (count_on(&growth->tags, COURSE_LEVELLED) + count_on(&growth->sites, COURSE_LEVELLED)) {
        struct list list = list_begin(output, STYLE_BOLD, "levelled off");
        add_trends(&list, &growth->tags, COURSE_LEVELLED, "tag", NAMED - 1);
        add_trends(&list, &growth->sites, COURSE_LEVELLED, "site", NAMED - 1);
        list_end(&list);
    }
}

void print_mappings(const struct output *output, struct mappings *mappings, enum counter measure,
                    const struct view *view) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_sort(&mappings->tables[i], measure);
    fprintf(output->stream, "\nthe program's own mappings: %s anonymous, %s shared, %s of files\n",
            format_bytes(mappings->anonymous_bytes, false),
            format_bytes(mappings->shared_bytes, false), format_bytes(mappings->file_bytes, false));
    print_tables(output, mappings->tables, measure, false, view);
}
