/* The lines of `diff` on RSS and on the program's own mappings. */
#include "report/base/shorten.h"
#include "report/text/text.h"

enum { NAMED = 3, NAME_WIDTH = 60, WORTH_A_WORD_BYTES = 64 << 10 };

const char *describe_mapping_site(const struct row *row) {
    const char *name = printable_shortened(row->name, NAME_WIDTH);
    if (!row->site || !row->site->file) return name;
    return name_printf(
        "%s (%s)", name,
        printable_shortened(whereabouts(row->site, !row->several_lines), NAME_WIDTH));
}

/* The site whose new mappings can explain most of what became resident in mappings. */
static const char *describe_mapper(const struct footprint_change *change, int64_t resident_bytes) {
    const struct row *most = NULL;
    array_each (row, &change->mappings[BY_SITE])
        if (!most || row->counts.live_bytes > most->counts.live_bytes) most = row;
    if (!most || resident_bytes <= 0 || most->counts.live_bytes < resident_bytes / 2) return "";
    return name_printf(", most by %s", describe_mapping_site(most));
}

static const char *label_of(const struct rss_change *rss, enum rss_part part) {
    if (part == RSS_UNEXPLAINED && !rss->has_parts) return "not itemised";
    return part == RSS_FILES ? RSS_FILES_AND_SHARED : rss_part_label(part, rss->attached);
}

static void print_rss_parts(FILE *stream, const struct footprint_change *change) {
    struct rss_change rss = footprint_rss(change);
    for (int named = 0; named < RSS_PART_COUNT; named++) {
        enum rss_part largest = 0;
        for (enum rss_part part = 0; part < RSS_PART_COUNT; part++)
            if (magnitude(rss.parts[part]) > magnitude(rss.parts[largest])) largest = part;
        if (named == NAMED || magnitude(rss.parts[largest]) < WORTH_A_WORD_BYTES) break;
        fprintf(stream, "%c %s %s", named ? ';' : ':', label_of(&rss, largest),
                format_bytes(rss.parts[largest], true));
        if (largest == RSS_MAPPINGS && !named)
            fputs(describe_mapper(change, rss.parts[largest]), stream);
        rss.parts[largest] = 0;
    }
}

static void print_change(const struct output *output, const char *what, int64_t bytes,
                         const char *span) {
    if (span)
        print_styled(output, STYLE_BOLD, "%s grew %s", what, format_bytes(bytes, false));
    else
        fprintf(output->stream, "%s %s", what, format_bytes(bytes, true));
    fputs(span ?: "", output->stream);
}

/* With a span, it is the headline. */
static void print_rss(const struct output *output, const struct footprint_change *change,
                      const char *span) {
    struct rss_change rss = footprint_rss(change);
    if (!rss.known) {
        fputs("RSS unknown: it was not measured at both ends\n", output->stream);
        return;
    }
    print_change(output, "RSS", rss.to_bytes - rss.from_bytes, span);
    fprintf(output->stream, " (%s to %s%s)", format_bytes(rss.from_bytes, false),
            format_bytes(rss.to_bytes, false),
            rss.shared_repeated ? ", with shared pages counted in each process" : "");
    print_rss_parts(output->stream, change);
    fputc('\n', output->stream);
}

static void print_mapped(const struct output *output, struct footprint_change *change,
                         const char *span) {
    struct table *sites = &change->mappings[BY_SITE];
    table_sort(sites, COUNTER_LIVE_BYTES);
    if (!sites->count || !sites->rows->counts.live_bytes) return;
    print_change(output, "mapped address space", change->mapped_bytes, span);
    for (size_t i = 0; i < sites->count && i < NAMED && sites->rows[i].counts.live_bytes; i++)
        fprintf(output->stream, "%c %s %s", i ? ',' : ':', describe_mapping_site(&sites->rows[i]),
                format_bytes(sites->rows[i].counts.live_bytes, true));
    fputc('\n', output->stream);
}

bool print_arena_doubt(const struct output *output, const struct limits *limits) {
    bool has_arenas = false;
    array_each (limit, limits) has_arenas |= limit->id == LIMIT_PYTHON_ARENAS;
    if (has_arenas)
        print_styled(output, STYLE_WARNING,
                     "a line that maps Python's arenas may be innocent: `--python objects` names "
                     "the one that fills them\n");
    return has_arenas;
}

void print_footprint_lead(const struct output *output, struct footprint_change *change,
                          enum footprint_lead lead, const char *span) {
    if (lead == LEAD_RSS) print_rss(output, change, span);
    if (lead == LEAD_MAPPINGS) print_mapped(output, change, span);
}

void print_footprint_rest(const struct output *output, struct footprint_change *change,
                          enum footprint_lead lead) {
    if (lead != LEAD_RSS) print_rss(output, change, NULL);
    if (lead != LEAD_MAPPINGS) print_mapped(output, change, NULL);
}

void print_mapping_changes(const struct output *output, struct footprint_change *change,
                           enum counter measure, const struct view *view) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) {
        table_drop_empty(&change->mappings[i]);
        table_order(&change->mappings[i], measure, view->by_name);
    }
    print_tables(output, change->mappings, measure, true, view);
}
