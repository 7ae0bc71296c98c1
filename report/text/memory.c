#include "report/text/list.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 40, NAMED = 3, WORTH_A_WORD_BYTES = 1 << 20, LARGE_BYTES = 16 << 20 };

/* A program that has freed its memory on the way out says little by its RSS at exit; nor does
 * the last survey of one that then leapt and died. */
static const char *when_higher(const struct rss_account *account, const struct timeline *timeline) {
    int64_t highest = 0, later = 0, bar = account->rss_bytes + account->rss_bytes / 4;
    array_each (point, &timeline->points) {
        int64_t *most = point->time_us <= account->time_us ? &highest : &later;
        if (point->rss_bytes > *most) *most = point->rss_bytes;
    }
    if (account->earlier && later >= bar)
        return name_printf(" (it went on to %s)", format_bytes(later, false));
    if (highest < bar) return "";
    return name_printf(" (down from %s)", format_bytes(highest, false));
}

static const char *describe_account(const struct rss_account *account) {
    const char *when = account->earlier
                           ? name_printf(" when last measured, %s in", format_age(account->time_us))
                       : account->at_exit ? " at exit, after any teardown"
                                          : "";
    if (account->pid)
        return name_printf(" in pid %lld, the largest,%s", (long long)account->pid,
                           *when ? when : " at its end");
    if (account->processes <= 1) return when;
    return name_printf(" in %zu processes, with shared pages counted %s", account->processes,
                       account->shared_once ? "once" : "in each");
}

const char *rss_part_label(enum rss_part part, bool attached) {
    if (attached && part == RSS_HEAP) return "heap since the attach";
    if (attached && part == RSS_UNEXPLAINED) return "from before the attach or unexplained";
    return rss_part_names[part].label;
}

static void add_part(struct list *list, const char *label, int64_t bytes) {
    list_add(list, ',', name_printf("%s %s", label, format_bytes(bytes, false)));
}

static void add_parts(struct list *list, const struct rss_account *account) {
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++) {
        int64_t shared_bytes = part == RSS_FILES ? account->shared_bytes : 0;
        bool mixed = part == RSS_FILES && account->shared_unknown;
        if (account->parts[part] || part == RSS_HEAP || part == RSS_UNEXPLAINED)
            add_part(list, mixed ? RSS_FILES_AND_SHARED : rss_part_label(part, account->attached),
                     account->parts[part] - (mixed ? 0 : shared_bytes));
        if (shared_bytes && !mixed) add_part(list, "shared memory", shared_bytes);
    }
}

static void print_rss(const struct output *output, const struct memory *memory) {
    const struct rss_account *account = &memory->rss;
    if (!account->rss_bytes) {
        fputs("RSS unknown: it was not measured\n", output->stream);
        return;
    }
    struct list list =
        list_begin(output, STYLE_BOLD,
                   name_printf("RSS %s%s%s", format_bytes(account->rss_bytes, false),
                               describe_account(account), when_higher(account, &memory->timeline)));
    if (account->measured) add_parts(&list, account);
    if (account->processes_unknown)
        list_add(&list, ';',
                 name_printf("that of %zu more is unknown", account->processes_unknown));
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
    const struct row *site = mappings->tables[BY_SITE].rows;
    if (site && site->site && site->counts.live_bytes >= LARGE_BYTES &&
        site->counts.live_bytes > mappings->live_bytes / 2)
        list_add(&list, ';', name_printf("most by %s", describe_mapping_site(site)));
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

void print_mappings(const struct output *output, struct mappings *mappings, enum counter measure,
                    const struct view *view) {
    for (size_t i = 0; i < GROUPING_COUNT; i++)
        table_order(&mappings->tables[i], measure, view->by_name);
    fprintf(output->stream, "\nthe program's own mappings: %s anonymous, %s shared, %s of files\n",
            format_bytes(mappings->anonymous_bytes, false),
            format_bytes(mappings->shared_bytes, false), format_bytes(mappings->file_bytes, false));
    print_tables(output, mappings->tables, measure, false, view);
}
